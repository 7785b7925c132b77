"""Tells which events in a text cause which."""
