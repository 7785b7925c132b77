"""Finds events in raw text: a small network that tags each word, from its state in the encoder's middle layer."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from declv.document import Span, words_of
from declv.model.encoder import Encoder
from declv.model.scaler import Scaler

OUTSIDE, BEGINS, GOES_ON = range(3)
_HIDDEN = 256
_DROPOUT = 0.2


class Sentence(NamedTuple):
    text: str
    events: Sequence[Span]
    """Counted from the sentence's start."""

    def tags(self) -> np.ndarray:
        words = np.array(words_of(self.text)).reshape(-1, 2)
        tags = np.full(len(words), OUTSIDE)
        for start, end in self.events:
            first, last = np.searchsorted(words[:, 1], start, "right"), np.searchsorted(words[:, 0], end)
            if first < last:
                tags[first], tags[first + 1 : last] = BEGINS, GOES_ON
        return tags


class EventFinder(nn.Module):
    threshold: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scaler = Scaler(width)
        self.layers = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 3))
        self.register_buffer("threshold", torch.tensor(0.5))

    def forward(self, words: Tensor) -> Tensor:
        """The logits of each word's tags."""
        return self.layers(self.scaler(words.float())).float()

    @torch.no_grad()
    def find(self, encoder: Encoder, sentences: Sequence[str]) -> list[list[Span]]:
        """Each sentence is read on its own, so its events don't depend on the text around it."""
        tags = self.eval()(encoder.eval().words(sentences)).softmax(dim=1)
        inside, goes_on = (1 - tags[:, OUTSIDE] >= self.threshold), tags[:, GOES_ON] > tags[:, BEGINS]
        decisions = zip(inside.tolist(), goes_on.tolist(), strict=True)
        found = []
        for sentence in sentences:
            events: list[Span] = []
            for ((_, previous), (start, end)), (is_event, joins) in zip(
                pairwise([(0, 0), *words_of(sentence)]), decisions, strict=False
            ):
                if is_event and joins and events and events[-1][1] == previous and sentence[previous:start].isspace():
                    events[-1] = (events[-1][0], end)
                elif is_event:
                    events.append((start, end))
            found.append(events)
        return found
