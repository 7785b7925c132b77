"""Interventions on a causal graph (Eq. 16). The view do(i, j) cuts variables i and j off from their causes."""

import torch
from torch import Tensor


def choose_views(variables: int, limit: int, generator: torch.Generator | None = None) -> Tensor:
    """Every two variables, or `limit` such pairs drawn at random; shape (views, 2)."""
    views = torch.triu_indices(variables, variables, offset=1).T
    return views if len(views) <= limit else views[torch.randperm(len(views), generator=generator)[:limit]]


def intervene(adjacency: Tensor, views: Tensor) -> Tensor:
    """Zero rows i and j for each view: (..., n, n) gives (..., views, n, n)."""
    kept = adjacency.new_ones(len(views), adjacency.shape[-1]).scatter(1, views.to(adjacency.device), 0)
    return adjacency.unsqueeze(-3) * kept.unsqueeze(-1)
