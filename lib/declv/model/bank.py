"""A memory of recent pair vectors."""

import numpy as np
import torch
from torch import Tensor, nn


class Bank(nn.Module):
    """Each pair's latest `z`, so that a triplet costs the `shared` scorer no further pass."""

    vectors: Tensor
    filled: Tensor

    def __init__(self, pairs: int, width: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(pairs, width))
        self.register_buffer("filled", torch.zeros(pairs, dtype=torch.bool))

    def store(self, pairs: np.ndarray, z: Tensor) -> None:
        rows = torch.tensor(pairs, device=z.device)
        self.vectors[rows], self.filled[rows] = z.detach(), True

    def has(self, pairs: np.ndarray) -> np.ndarray:
        return self.filled[torch.tensor(pairs, device=self.filled.device)].cpu().numpy()

    def fetch(self, wanted: np.ndarray, batch: np.ndarray, z: Tensor) -> Tensor:
        """The vectors of `wanted`. Those in `batch` come from its `z`, and so pass a gradient to the encoder."""
        order = np.argsort(batch)
        row = order[np.searchsorted(batch, wanted, sorter=order).clip(max=len(batch) - 1)]
        live, rows, pairs = (torch.tensor(array, device=z.device) for array in (batch[row] == wanted, row, wanted))
        return torch.where(live[:, None], z.index_select(0, rows), self.vectors[pairs])
