"""Trains the helper models that stand in for the published COMET and SimCSE."""
