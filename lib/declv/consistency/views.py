"""Interventions on a causal graph (Eq. 16). The view do(i, j) cuts variables i and j off from their causes."""

import torch
from torch import Tensor


def choose_views(variables: int, limit: int, generator: torch.Generator | None = None) -> Tensor:
    """Every two variables, or `limit` such pairs drawn at random; shape (views, 2)."""
    views = torch.triu_indices(variables, variables, offset=1).T
    return views if len(views) <= limit else views[torch.randperm(len(views), generator=generator)[:limit]]


def padded_views(mask: Tensor, limit: int, generator: torch.Generator | None = None) -> tuple[Tensor, Tensor]:
    """`choose_views` for each row of `mask`, among its real variables.

    Gives shape (graphs, views, 2), and which of those views are real: a small graph has fewer.
    """
    views = torch.triu_indices(mask.shape[1], mask.shape[1], offset=1, device=mask.device).T
    real = mask[:, views].all(dim=2)
    if len(views) <= limit:
        return views.expand(len(mask), -1, -1), real
    lots = torch.rand(real.shape, generator=generator, device=generator.device if generator else None)
    drawn = torch.where(real, lots.to(mask.device), -1).topk(limit, dim=1).indices
    return views[drawn], real.gather(1, drawn)


def intervene(adjacency: Tensor, views: Tensor) -> Tensor:
    """Zero rows i and j for each view: (..., n, n) and (..., views, 2) give (..., views, n, n)."""
    cut = (views.to(adjacency.device)[..., None] == torch.arange(adjacency.shape[-1], device=adjacency.device)).any(-2)
    return torch.where(cut.unsqueeze(-1), 0, adjacency.unsqueeze(-3))
