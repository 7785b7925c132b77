"""Each turn's emotion. No label says which turn causes which, so the graph is whatever serves the task."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from declv.dialogue.batch import Batch
from declv.dialogue.heads.head import Head
from declv.dialogue.sem import Outputs
from declv.dialogue.turns import NEUTRAL, Dialogue


class EmotionsHead(Head):
    def __init__(self, width: int, emotions: Sequence[str]) -> None:
        super().__init__(width, emotions)
        self._names = [NEUTRAL, *(name for name in emotions if name != NEUTRAL)]
        self.output = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, len(self._names)))

    def _logits(self, outputs: Outputs) -> Tensor:
        return self.output(torch.cat([outputs.turns, outputs.represented], dim=1)).float()

    def loss(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> Tensor:
        labels = [self._names.index(str(turn.emotion)) for dialogue in dialogues for turn in dialogue.turns]
        return nn.functional.cross_entropy(self._logits(outputs), batch.place.new_tensor(labels))

    def rows(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> pd.DataFrame:
        """`emotion` is the likeliest but for neutral, and `score` its probability against neutral alone."""
        logits = self._logits(outputs).cpu()
        best = logits[:, 1:].max(dim=1)
        columns = {
            "dialogue": [dialogue.id for dialogue in dialogues for _ in dialogue.turns],
            "turn": batch.place.numpy(force=True) + 1,
            "emotion": np.array(self._names[1:])[best.indices.numpy()],
            "score": (best.values - logits[:, 0]).sigmoid().numpy(),
        }
        return pd.DataFrame(columns)

    def decide(self, rows: pd.DataFrame, threshold: float) -> pd.DataFrame:
        return rows.assign(emotion=rows["emotion"].where(rows["score"] >= threshold, NEUTRAL))
