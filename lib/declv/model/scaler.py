"""Standardised inputs."""

import torch
from torch import Tensor, nn

_LEAST_SPREAD = 1e-3


class Scaler(nn.Module):
    """Gives each column a mean of 0 and a spread of 1 over the rows that were added. With none, it changes nothing."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self._count, self._sums = 0, torch.zeros(2, width, dtype=torch.float64)

    def add(self, rows: Tensor) -> None:
        rows = rows.cpu().double()
        self._count += len(rows)
        self._sums += torch.stack([rows.sum(dim=0), rows.square().sum(dim=0)])
        mean, squares = self._sums / self._count
        self.mean.copy_(mean)
        self.spread.copy_((squares - mean.square()).clamp(min=0).sqrt() + _LEAST_SPREAD)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.spread
