"""Which turns cause a turn's emotion. A turn may be its own cause."""

from collections.abc import Sequence

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from declv.dialogue.batch import Batch
from declv.dialogue.heads.head import NEVER, Head, link_labels, pair_rows
from declv.dialogue.sem import Outputs, PairHead
from declv.dialogue.turns import NEUTRAL, Dialogue


def _emotional(dialogues: Sequence[Dialogue], like: Tensor) -> Tensor:
    marks = [turn.emotion not in (None, NEUTRAL) for dialogue in dialogues for turn in dialogue.turns]
    return like.new_tensor(marks, dtype=torch.bool)


class CausesHead(Head):
    """It is told which turns have an emotion, though not which one; and it also learns to predict those turns."""

    def __init__(self, width: int, emotions: Sequence[str]) -> None:
        super().__init__(width, emotions)
        self.has_emotion, self.marked = nn.Linear(2 * width, 1), nn.Embedding(2, width)
        self.mix, self.pair = nn.Linear(2 * width, width), PairHead(width)

    def _emotion_logits(self, outputs: Outputs) -> Tensor:
        return self.has_emotion(torch.cat([outputs.turns, outputs.represented], dim=1)).float().squeeze(1)

    def _logits(self, batch: Batch, outputs: Outputs, emotional: Tensor) -> Tensor:
        """The autoencoder's edge is a part of the logit, and so learns from the labels."""
        turns = self.mix(torch.cat([outputs.turns, outputs.represented], dim=1)) + self.marked(emotional.long())
        itself = torch.arange(len(turns), device=turns.device)
        cause, effect = torch.cat([batch.cause, itself]), torch.cat([batch.effect, itself])
        logits = self.pair(batch, turns, cause, effect) + nn.functional.pad(outputs.edges, (0, len(turns)))
        return batch.matrix(logits, cause, effect, NEVER)

    def loss(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> Tensor:
        emotional = _emotional(dialogues, batch.turns)
        logits = self._logits(batch, outputs, emotional)
        known = (logits > NEVER) & batch.padded(emotional)[:, :, None]
        links = cross_entropy(logits[known], link_labels(dialogues, logits)[known], reduction="sum")
        return links / known.sum().clamp(min=1) + cross_entropy(self._emotion_logits(outputs), emotional.float())

    def rows(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> pd.DataFrame:
        """`score` is given the gold emotion turns, and `unaided_score` the predicted ones. Others have no cause."""
        marks = {"score": _emotional(dialogues, batch.turns), "unaided_score": self._emotion_logits(outputs) > 0}
        scores = {
            name: self._logits(batch, outputs, emotional).sigmoid() * batch.padded(emotional)[:, :, None]
            for name, emotional in marks.items()
        }
        return pair_rows(dialogues, (batch.mask[:, :, None] & batch.mask[:, None, :]).tril(), **scores)

    def decide(self, rows: pd.DataFrame, threshold: float) -> pd.DataFrame:
        return rows.assign(causal=rows["score"] >= threshold, unaided_causal=rows["unaided_score"] >= threshold)
