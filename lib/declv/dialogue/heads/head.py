"""What the tasks' heads have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from torch import Tensor, nn

from declv.dialogue.batch import Batch
from declv.dialogue.sem import Outputs
from declv.dialogue.turns import Dialogue

NEVER = -1e4
"""The logit of a pair beyond the model's reach."""


class Head(nn.Module, ABC):
    thresholds: ClassVar[tuple[float, ...]] = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.65, 0.3, 0.7, 0.25, 0.75)
    """Dev chooses among these; the first wins a tie."""

    def __init__(self, width: int, emotions: Sequence[str]) -> None:
        super().__init__()

    @abstractmethod
    def loss(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> Tensor: ...

    @abstractmethod
    def rows(self, dialogues: Sequence[Dialogue], batch: Batch, outputs: Outputs) -> pd.DataFrame:
        """The predictions, with turns numbered from 1. A row's `score` is compared with the threshold."""

    @abstractmethod
    def decide(self, rows: pd.DataFrame, threshold: float) -> pd.DataFrame: ...


def link_labels(dialogues: Sequence[Dialogue], like: Tensor) -> Tensor:
    """1 where a turn causes another; shape (dialogues, effect, cause), as `like` has."""
    labels = np.zeros(like.shape, np.float32)
    for row, dialogue in enumerate(dialogues):
        for effect, turn in enumerate(dialogue.turns):
            labels[row, effect, list(turn.causes or ())] = 1
    return like.new_tensor(labels)


def pair_rows(dialogues: Sequence[Dialogue], wanted: Tensor, **columns: Tensor) -> pd.DataFrame:
    """A row for each true entry of `wanted`. It and each column have shape (dialogues, effect, cause)."""
    owner, effect, cause = wanted.nonzero().T.numpy(force=True)
    values = {name: column[wanted].numpy(force=True) for name, column in columns.items()}
    names = np.array([dialogue.id for dialogue in dialogues], dtype=object)
    return pd.DataFrame({"dialogue": names[owner], "cause": cause + 1, "effect": effect + 1, **values})
