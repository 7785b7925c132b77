import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from declv.consistency.graphs import causal_order, gaps
from declv.consistency.measure import measure
from declv.consistency.similarity import choose_views, noise_gram, similarities


def random_graph(rng, size):
    return np.tril(rng.uniform(0.5, 1, (size, size)) * (rng.random((size, size)) < 0.5), -1)


def inconsistency(adjacency, vectors):
    return measure(torch.tensor(adjacency), torch.tensor(vectors), choose_views(len(adjacency), 100)).inconsistency


def test_against_explicit_inverses_at_full_width():
    def cosines(rows):
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return (rows @ rows.T)[np.tril_indices(5, -1)]

    rng = np.random.default_rng(0)
    adjacency, vectors, squares = random_graph(rng, 5), rng.normal(size=(5, 7)), []
    noise = (np.eye(5) - adjacency) @ vectors
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    for i in range(5):
        for j in range(i):
            view = adjacency.copy()
            view[[i, j]] = 0
            mixing = np.linalg.inv(np.eye(5) - view)
            squares.append((cosines(mixing @ noise) - cosines(mixing)) ** 2)
    assert inconsistency(adjacency, vectors) == pytest.approx(np.mean(squares))
    assert gaps(adjacency, vectors, 100)[np.tril_indices(5, -1)] == pytest.approx(np.mean(squares, axis=0))


@pytest.mark.parametrize("size", [4, 8])
def test_the_true_graph_is_consistent_and_another_is_not(size):
    rng, rows = np.random.default_rng(0), []
    for _ in range(60):
        true, other, noise = random_graph(rng, size), random_graph(rng, size), rng.normal(size=(size, 768))
        vectors = np.linalg.solve(np.eye(size) - true, noise)
        rows.append([inconsistency(true, vectors), inconsistency(other, vectors), inconsistency(0 * true, noise)])
    true, other, empty_on_noise = np.mean(rows, axis=0)
    assert (true, empty_on_noise) == pytest.approx((0.001, 0.001), abs=0.0005)
    assert other == pytest.approx(0.15, abs=0.06)


def test_structure_implies_dependence_only_through_a_path_or_a_common_cause():
    # 0 -> 1, 0 -> 2, 2 -> 3; the second view cuts 2 off from 0.
    adjacency = torch.zeros(5, 5).index_put_((torch.tensor([1, 2, 3]), torch.tensor([0, 0, 2])), torch.tensor(0.8))
    _, structural = similarities(adjacency, noise_gram(adjacency, torch.eye(5)), torch.tensor([[0, 4], [2, 4]]))
    entries = torch.tril_indices(5, 5, -1).T
    assert entries[structural[0] > 0].tolist() == [[1, 0], [2, 0], [2, 1], [3, 0], [3, 1], [3, 2]]
    assert entries[structural[1] > 0].tolist() == [[1, 0], [3, 2]]


def test_auroc_is_1_for_the_true_graph_and_missing_for_an_empty_one():
    adjacency, views = torch.diag(torch.full((3,), 0.9), -1), choose_views(4, 100)
    vectors = torch.linalg.solve(torch.eye(4) - adjacency, torch.eye(4))
    assert measure(adjacency, vectors, views).auroc == 1
    assert measure(0 * adjacency, vectors, views).auroc is None


def test_a_large_dense_graph_does_not_overflow():
    assert 0 <= measure(torch.ones(700, 700).tril(-1), torch.randn(700, 8), torch.tensor([[0, 1]])).inconsistency <= 4


def test_views_are_sampled_above_the_cap():
    assert len({tuple(view) for view in choose_views(30, 64).tolist()}) == 64


def test_the_weakest_edge_of_a_cycle_is_dropped():
    adjacency = np.zeros((3, 3))
    adjacency[1, 0], adjacency[2, 1], adjacency[0, 2] = 0.6, 0.9, 0.7
    order, kept, dropped = causal_order(adjacency)
    assert (order.tolist(), dropped) == ([1, 2, 0], 1)
    assert kept.tolist() == [[0, 0, 0], [0.9, 0, 0], [0, 0.7, 0]]


@given(st.integers(0, 1000), st.integers(2, 12))
def test_only_edges_that_close_a_cycle_of_stronger_ones_are_dropped(seed, size):
    rng = np.random.default_rng(seed)
    adjacency = rng.random((size, size)) * (rng.random((size, size)) < 0.3) * (1 - np.eye(size))
    order, kept, dropped = causal_order(adjacency)
    assert not np.triu(kept).any()
    lost = np.argwhere(adjacency[np.ix_(order, order)] != kept)
    assert len(lost) == dropped
    for effect, cause in lost:
        stronger = nx.DiGraph((kept > adjacency[order[effect], order[cause]]).T)
        assert nx.has_path(stronger, effect, cause)
