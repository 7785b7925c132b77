"""The params of the optional tasks, and the field types that all params share."""
