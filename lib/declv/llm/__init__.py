"""A cached, budgeted client for OpenAI-compatible chat servers."""
