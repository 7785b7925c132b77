"""Causal consistency (CCC) of a graph and its representations. Knows tensors, not events."""
