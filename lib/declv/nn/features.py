"""The features that one pass of the encoder gives a text's spans and pairs, and their standardisation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn

FEATURES_A_HEAD = 5


class Window(NamedTuple):
    """The encoder's output for one piece of a text, with the pairs whose two spans begin in that piece."""

    rows: Tensor
    """The indices of those pairs among all of the text's pairs."""
    ends: Tensor
    """Each pair's two spans, as indices into `spans`; shape (2, pairs)."""
    spans: Tensor
    """Each span's token range, end exclusive; shape (spans, 2)."""
    tokens: Tensor
    """Each token's hidden state in a middle layer; shape (tokens, width)."""
    mean_attention: Tensor
    """Each span's attention to each token, as the mean over the upper two thirds of the layers."""
    pair_attention: Tensor
    """For each pair and attention head: the square root of each span's attention to the other, and to the tokens
    between them, and the overlap of their attention; shape (pairs, 5 * heads)."""

    @classmethod
    def of(cls, rows: Tensor, ends: Tensor, spans: Tensor, tokens: Tensor, attention: Tensor) -> "Window":
        """Computes a window's features from each span's `attention` to each token, shape (heads, spans, tokens)."""
        (a, b), (start, end), root = ends, spans.T, attention.sqrt()
        passed = nn.functional.pad(attention.cumsum(dim=2), (1, 0))
        before, after = passed[..., start], passed[..., end]
        direct = after - before
        between = [before[:, span, b] - after[:, span, a] for span in (a, b)]
        shares = torch.cat([direct[:, a, b], direct[:, b, a], *between]).clamp(min=0).sqrt()
        features = torch.cat([shares, (root @ root.mT)[:, a, b]]).T
        return cls(rows, ends, spans, tokens, attention[len(attention) // 3 :].mean(dim=0), features)

    def between(self) -> Tensor:
        """Whether each token stands between a pair's spans; shape (pairs, tokens)."""
        places = torch.arange(len(self.tokens), device=self.rows.device)
        return (places >= self.spans[self.ends[0], 1:]) & (places < self.spans[self.ends[1], :1])

    def focus(self) -> Tensor:
        """Weights on the tokens that both of a pair's spans attend to (Zhou et al. 2021); shape (pairs, tokens)."""
        return nn.functional.normalize(self.mean_attention[self.ends[0]] * self.mean_attention[self.ends[1]], p=1)


@dataclass(frozen=True)
class EncoderOutput:
    """The encoder's features for one text, in float32. Only `vectors` and the windows' `tokens` carry a gradient."""

    vectors: Tensor
    """The mean hidden state of each span's tokens in a few layers, embeddings first; shape (spans, layers, width)."""
    windows: list[Window]

    @property
    def in_context(self) -> Tensor:
        """Each span's concatenated hidden states, less the embedding layer, from which a head would memorise words."""
        return self.vectors[:, 1:].flatten(1)

    @torch.no_grad()
    def cosines(self, first: np.ndarray, second: np.ndarray) -> Tensor:
        """The cosine of each pair's spans in each layer; shape (pairs, layers)."""
        unit = nn.functional.normalize(self.vectors, dim=2).transpose(0, 1)
        with torch.autocast(unit.device.type, enabled=False):
            return (unit @ unit.mT)[:, first, second].T

    def to_bytes(self) -> bytes:
        parts = {
            f"{n}.{name}": part for n, window in enumerate(self.windows) for name, part in window._asdict().items()
        }
        return save({name: part.contiguous() for name, part in (parts | {"vectors": self.vectors}).items()})

    @classmethod
    def from_bytes(cls, data: bytes, device: torch.device) -> "EncoderOutput":
        parts = {name: part.to(device) for name, part in load(data).items()}
        numbers = range(len(parts) // len(Window._fields))
        return cls(parts["vectors"], [Window(*(parts[f"{n}.{name}"] for name in Window._fields)) for n in numbers])


_LEAST_SPREAD = 1e-3


class Scaler(nn.Module):
    """Standardises each feature to mean 0 and standard deviation 1, as measured on the rows passed to `add`."""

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
        self.mean.copy_(mean.float())
        self.spread.copy_(((squares - mean.square()).clamp(min=0).sqrt() + _LEAST_SPREAD).float())

    @property
    def varied(self) -> Tensor:
        return self.spread > 2 * _LEAST_SPREAD

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.spread
