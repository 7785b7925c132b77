"""Readers of dialogue corpora and of users' dialogues, and the folds."""
