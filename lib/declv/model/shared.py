"""The `shared` scorer: one pass of the encoder for all the pairs of a document."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from declv.config import ModelParams
from declv.model.encoder import Encoder
from declv.model.scorer import Scorer, Scores
from declv.pairs import DocumentPairs

_STEPS = (1, 2, 3, 4, 6, 9, 14)
"""Where the classes of a distance begin."""


class SharedScorer(Scorer):
    """A pair's `z` comes from its events' vectors, their product and difference, and how far apart they stand."""

    one_pass_a_pair = False

    def __init__(self, encoder: Encoder, params: ModelParams) -> None:
        super().__init__()
        self.encoder, self.width = encoder, params.width
        # Terms of one event alone are computed once an event, not once a pair.
        self.as_first = nn.Linear(encoder.width, self.width)
        self.as_second = nn.Linear(encoder.width, self.width, bias=False)
        self.together = nn.Linear(2 * encoder.width, self.width, bias=False)
        self.sentences_apart = nn.Embedding(len(_STEPS) + 1, self.width)
        self.events_apart = nn.Embedding(len(_STEPS) + 1, self.width)
        for table in (self.sentences_apart, self.events_apart):
            nn.init.normal_(table.weight, std=0.1)
        self.to_z = nn.Sequential(nn.GELU(), nn.Linear(self.width, self.width), nn.LayerNorm(self.width))
        self.output = nn.Linear(self.width, 2)

    def forward(self, groups: Sequence[DocumentPairs]) -> Scores:
        read = self.encoder([group.document for group in groups])
        events, tensor = read.vectors, self.encoder.tensor
        starts = np.cumsum([0, *(len(group.document.events) for group in groups)])
        first, second = np.hstack([np.stack([g.first, g.second]) + s for g, s in zip(groups, starts, strict=False)])
        distance = np.concatenate([group.distance for group in groups])

        # The gradient of `index_select` is summed in a fixed order on a CPU; that of `events[first]` is not.
        a, b = events.index_select(0, tensor(first)), events.index_select(0, tensor(second))
        hidden = (
            self.as_first(events).index_select(0, tensor(first))
            + self.as_second(events).index_select(0, tensor(second))
            + self.together(torch.cat([a * b, (a - b).abs()], dim=1))
            + self.sentences_apart(tensor(np.digitize(distance, _STEPS)))
            + self.events_apart(tensor(np.digitize(second - first, _STEPS)))
        )
        z = self.to_z(hidden).float()
        with torch.autocast(z.device.type, enabled=False):
            link, forward = self.output(z).unbind(dim=1)
        return Scores(link, forward, z, None if self.training else read.clues(first, second))
