"""Pair scorers, the energy function, SGLD and training."""
