"""Causal consistency (CCC) of a graph and its representations. Knows tensors, not events or dialogues."""

from declv.consistency.loss import inconsistency

__all__ = ["inconsistency"]
