"""Which earlier turns each turn answers."""

from collections.abc import Sequence

import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from declv.dialogue.batch import Batch
from declv.dialogue.heads.head import NEVER, Head, link_labels, pair_rows
from declv.dialogue.sem import Outputs, PairHead
from declv.dialogue.turns import Dialogue


class GraphHead(Head):
    """The graph is the autoencoder's own. A second head learns the same links from the causal representation alone."""

    thresholds = (0.5,)

    def __init__(self, width: int, emotions: Sequence[str]) -> None:
        super().__init__(width, emotions)
        self.from_representation = PairHead(width)

    def _second(self, batch: Batch, outputs: Outputs) -> Tensor:
        return self.from_representation(batch, outputs.represented, batch.cause, batch.effect)

    def loss(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> Tensor:
        labels = link_labels(dialogues, outputs.adjacency)
        labels = labels[batch.owner[batch.effect], batch.place[batch.effect], batch.place[batch.cause]]
        parts = [(outputs.edges, labels), (self._second(batch, outputs), labels)]
        if outputs.reverse_edges is not None:
            parts.append((outputs.reverse_edges, torch.zeros_like(labels)))
        return torch.stack([cross_entropy(*part, reduction="sum") for part in parts]).sum() / max(1, len(labels))

    def rows(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> pd.DataFrame:
        score, second = (
            batch.matrix(logits, batch.cause, batch.effect, NEVER).sigmoid()
            for logits in (outputs.edges, self._second(batch, outputs))
        )
        forward = (batch.mask[:, :, None] & batch.mask[:, None, :]).tril(-1)
        return pair_rows(dialogues, forward, score=score, representation_score=second)

    def decide(self, rows: pd.DataFrame, threshold: float) -> pd.DataFrame:
        return rows.assign(causal=rows["score"] >= threshold)
