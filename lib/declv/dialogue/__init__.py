"""Which turns of a dialogue cause which, and the tasks that build on that."""
