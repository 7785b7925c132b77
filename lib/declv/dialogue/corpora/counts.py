"""The size of a dialogue corpus and of its folds, and how far these leak."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from declv.dialogue.corpora.folds import parts_of
from declv.dialogue.corpora.published import wording
from declv.dialogue.turns import Dialogue


def _count_fold(parts: dict[str, list[Dialogue]]) -> dict[str, Any]:
    openings, wordings = {d.opening for d in parts["train"]}, set(map(wording, parts["train"]))
    return {role: len(part) for role, part in parts.items()} | {
        "test_opening_in_train": sum(d.opening in openings for d in parts["test"]) / len(parts["test"]),
        "test_dialogue_in_train": sum(wording(d) in wordings for d in parts["test"]) / len(parts["test"]),
    }


def count_dialogues(dialogues: Sequence[Dialogue], folds: pd.DataFrame, chosen: Sequence[int]) -> dict[str, Any]:
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    return {
        "dialogues": len(dialogues),
        "openings": len({dialogue.opening for dialogue in dialogues}),
        "turns": len(turns),
        "links": sum(len(turn.causes or ()) for turn in turns),
        "emotions": dict(Counter(turn.emotion for turn in turns if turn.emotion).most_common()),
        "folds": {str(fold): _count_fold(parts_of(dialogues, folds, fold)) for fold in chosen},
    }
