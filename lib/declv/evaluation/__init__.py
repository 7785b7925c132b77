"""Scores, intervals, baselines and the consistency of event graphs."""
