"""The figures of each dialogue task, and its trivial baselines."""
