"""Harder negatives by stochastic gradient Langevin dynamics (Eq. 8-9)."""

from collections.abc import Callable

import torch
from torch import Tensor

from declv.config import SgldParams


def step_sizes(params: SgldParams) -> list[float]:
    """Eq. 9. The last step's size is `eta_end`."""
    shares = (1 - (step + 1) / params.steps for step in range(params.steps))
    return [params.eta_end + (params.eta_start - params.eta_end) * share**params.gamma for share in shares]


def langevin(energy: Callable[[Tensor], Tensor], start: Tensor, params: SgldParams) -> Tensor:
    """Move each row of `start` towards low energy: z <- z - eta / 2 * grad E(z) / temperature + N(0, eta).

    Eta is the variance. The chain updates no weights. Its displacement is detached, so a gradient
    still reaches `start`.
    """
    point = start.detach()
    for eta in step_sizes(params):
        with torch.enable_grad():
            (slope,) = torch.autograd.grad(energy(point.requires_grad_()).sum(), point)
        point = point.detach() - eta / 2 * slope / params.temperature + eta**0.5 * torch.randn_like(point)
    return start + (point - start.detach())
