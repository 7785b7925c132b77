"""Puts a graph that may have cycles into causal order."""

from typing import NamedTuple

import networkx as nx
import numpy as np


class Ordered(NamedTuple):
    order: np.ndarray
    """The variables, causes first."""
    adjacency: np.ndarray
    """Its rows and columns follow `order`, so it is strictly lower triangular."""
    dropped: int


def causal_order(adjacency: np.ndarray) -> Ordered:
    """Drop the weakest edge of each cycle. `adjacency[m, n]` is the strength of n -> m.

    Edges are taken strongest first, and one that would close a cycle is then that cycle's weakest.
    """
    size = len(adjacency)
    effects, causes = np.nonzero(adjacency)
    kept, reaches = np.zeros_like(adjacency), np.eye(size, dtype=bool)
    for edge in np.argsort(-adjacency[effects, causes], kind="stable"):
        cause, effect = causes[edge], effects[edge]
        if not reaches[effect, cause]:
            kept[effect, cause] = adjacency[effect, cause]
            reaches[reaches[:, cause] & ~reaches[:, effect]] |= reaches[effect]
    graph = nx.from_numpy_array(kept.T, create_using=nx.DiGraph)
    order = np.array(list(nx.lexicographical_topological_sort(graph)), dtype=np.int64)
    return Ordered(order, kept[np.ix_(order, order)], len(effects) - int(np.count_nonzero(kept)))
