"""Puts one graph in causal order, and finds its least consistent pairs. Prediction uses this without PyTorch."""

from typing import NamedTuple

import networkx as nx
import numpy as np


class Ordered(NamedTuple):
    order: np.ndarray
    """The variables' indices in topological order, causes first."""
    adjacency: np.ndarray
    """Its rows and columns follow `order`, so it is strictly lower triangular."""
    dropped: int


def causal_order(adjacency: np.ndarray) -> Ordered:
    """Sorts a graph topologically, dropping each cycle's weakest edge. `adjacency[m, n]` is the strength of n -> m.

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


def _cosines(gram: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(gram.diagonal().clip(min=1e-24))
    return gram / np.outer(lengths, lengths)


def gaps(adjacency: np.ndarray, vectors: np.ndarray, most_views: int) -> np.ndarray:
    """Returns each pair's squared difference between Sim_r and Sim_s (see `similarity`), as a mean over views."""
    noise, size = vectors - adjacency @ vectors, len(adjacency)
    gram, total = _cosines(noise @ noise.T), np.zeros((size, size))
    views = np.random.default_rng(0).permutation(np.transpose(np.triu_indices(size, 1)))[:most_views]
    for view in views:
        mixing = np.linalg.inv(np.eye(size) - np.where(np.isin(np.arange(size), view)[:, None], 0, adjacency))
        mixing /= np.abs(mixing).max(axis=1, keepdims=True)
        total += (_cosines(mixing @ gram @ mixing.T) - _cosines(mixing @ mixing.T)) ** 2
    return total / len(views)
