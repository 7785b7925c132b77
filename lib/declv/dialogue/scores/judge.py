"""Scores any system's rows on one corpus."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from declv.dialogue.scores import causes, emotions, graph
from declv.dialogue.turns import TASK_OF, Dialogue
from declv.evaluation.bootstrap import Figures, Sample

_TASKS: dict[str, Any] = {"graph": graph, "causes": causes, "emotions": emotions}
_EMOTION_F1 = {"meld": "weighted_f1", "emorynlp": "weighted_f1", "dailydialog": "micro_f1_without_neutral"}


class Judge:
    """The bootstrap draws dialogues with the same opening together, since they are alike."""

    def __init__(self, corpus: str, dialogues: Sequence[Dialogue], resamples: int = 0) -> None:
        dialogues = list({dialogue.id: dialogue for dialogue in dialogues}.values())
        self._corpus, self.task = corpus, _TASKS[TASK_OF[corpus]]
        self.headline = "graph.auroc" if self.task is graph else "f1"
        self._gold = self.task.gold(dialogues)
        openings, units = np.unique([dialogue.opening for dialogue in dialogues], return_inverse=True)
        self._units = dict(zip((dialogue.id for dialogue in dialogues), units, strict=True))
        self._weights = Sample.weigh(len(openings), resamples)

    def sample(self, rows: pd.DataFrame) -> Sample:
        return Sample(rows["dialogue"].map(self._units).to_numpy(np.int64), self._weights)

    def figures(self, rows: pd.DataFrame) -> Figures:
        """The rows of several folds are pooled."""
        rows = rows.merge(self._gold, on=self.task.KEY)
        found = self.task.figures(rows, self.sample(rows))
        return {"f1": found[_EMOTION_F1[self._corpus]], **found} if self.task is emotions else found

    def figure(self, rows: pd.DataFrame) -> float:
        return float(self.figures(rows)[self.headline][0])
