"""What one pass of the encoder tells of a document's events and pairs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn

CLUES_A_HEAD = 5


class Window(NamedTuple):
    """A stretch of text that the encoder read in one piece, with the pairs whose two events begin in it."""

    rows: Tensor
    """The places of those pairs among the document's."""
    ends: Tensor
    """Their events, counted within the window; shape (2, pairs)."""
    spans: Tensor
    """Each event's tokens, end exclusive; shape (events, 2)."""
    tokens: Tensor
    """Each token's state in a middle layer; shape (tokens, width)."""
    gaze: Tensor
    """Each event's attention to each token, as the mean of the upper two thirds of the layers."""
    clues: Tensor
    """For each pair and head: the root of each event's attention to the other, and to the tokens between them, and the
    overlap of their attention; shape (pairs, 5 * heads)."""

    @classmethod
    def of(cls, rows: Tensor, ends: Tensor, spans: Tensor, tokens: Tensor, attention: Tensor) -> "Window":
        """`attention` is from each event to each token; shape (heads, events, tokens)."""
        (a, b), (start, end), root = ends, spans.T, attention.sqrt()
        passed = nn.functional.pad(attention.cumsum(dim=2), (1, 0))
        before, after = passed[..., start], passed[..., end]
        direct = after - before
        between = [before[:, event, b] - after[:, event, a] for event in (a, b)]
        shares = torch.cat([direct[:, a, b], direct[:, b, a], *between]).clamp(min=0).sqrt()
        clues = torch.cat([shares, (root @ root.mT)[:, a, b]]).T
        return cls(rows, ends, spans, tokens, attention[len(attention) // 3 :].mean(dim=0), clues)

    def between(self) -> Tensor:
        """Whether each token stands between a pair's events; shape (pairs, tokens)."""
        places = torch.arange(len(self.tokens), device=self.rows.device)
        return (places >= self.spans[self.ends[0], 1:]) & (places < self.spans[self.ends[1], :1])

    def focus(self) -> Tensor:
        """Weights on the tokens that both of a pair's events attend to (Zhou et al. 2021); shape (pairs, tokens)."""
        return nn.functional.normalize(self.gaze[self.ends[0]] * self.gaze[self.ends[1]], p=1)


@dataclass(frozen=True)
class Reading:
    """In float32. Only `events` and the windows' `tokens` carry a gradient."""

    events: Tensor
    """The mean state of each event's tokens in a few layers, embeddings first; shape (events, layers, width)."""
    windows: list[Window]

    @property
    def in_context(self) -> Tensor:
        """Each event's layers end to end, less the embeddings, from which a head would only learn words by heart."""
        return self.events[:, 1:].flatten(1)

    @torch.no_grad()
    def likeness(self, first: np.ndarray, second: np.ndarray) -> Tensor:
        """The cosine of each pair's events in each layer; shape (pairs, layers)."""
        unit = nn.functional.normalize(self.events, dim=2).transpose(0, 1)
        with torch.autocast(unit.device.type, enabled=False):
            return (unit @ unit.mT)[:, first, second].T

    def to_bytes(self) -> bytes:
        parts = {
            f"{n}.{name}": part for n, window in enumerate(self.windows) for name, part in window._asdict().items()
        }
        return save({name: part.contiguous() for name, part in (parts | {"events": self.events}).items()})

    @classmethod
    def from_bytes(cls, data: bytes, device: torch.device) -> "Reading":
        parts = {name: part.to(device) for name, part in load(data).items()}
        numbers = range(len(parts) // len(Window._fields))
        return cls(parts["events"], [Window(*(parts[f"{n}.{name}"] for name in Window._fields)) for n in numbers])
