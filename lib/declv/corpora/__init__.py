"""Corpus readers, splits and their checks."""
