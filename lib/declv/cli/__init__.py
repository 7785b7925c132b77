"""The `declv` command."""
