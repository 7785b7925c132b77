"""Emotion-cause pairs. A turn's candidates are itself and every earlier turn."""

from collections.abc import Sequence

import pandas as pd

from declv.dialogue.turns import NEUTRAL, Dialogue
from declv.evaluation.bootstrap import Figures, Sample

KEY = ["dialogue", "cause", "effect"]


def gold(dialogues: Sequence[Dialogue]) -> pd.DataFrame:
    rows = [
        (dialogue.id, cause + 1, effect + 1, cause in (turn.causes or ()), turn.emotion != NEUTRAL)
        for dialogue in dialogues
        for effect, turn in enumerate(dialogue.turns)
        for cause in range(effect + 1)
    ]
    return pd.DataFrame(rows, columns=[*KEY, "label", "emotional"])


def figures(rows: pd.DataFrame, sample: Sample) -> Figures:
    """`f1` is the macro F1 over the gold emotion turns' candidates, and `unaided.f1` over every turn's."""
    result, label = {}, rows["label"]
    for prefix, found, counted in (("", "causal", rows["emotional"]), ("unaided.", "unaided_causal", True)):
        positive = sample.f1(label & counted, rows[found] & counted)
        result[f"{prefix}f1"] = (positive + sample.f1(~label & counted, ~rows[found] & counted)) / 2
        result[f"{prefix}positive_f1"] = positive
    return result


def baselines(train: Sequence[Dialogue], test: Sequence[Dialogue]) -> dict[str, pd.DataFrame]:
    """Unaided, the rule takes every turn for an emotion turn."""
    rows = gold(test)
    near = rows["effect"] - rows["cause"] <= 1
    return {"this_turn_and_the_last": rows[KEY].assign(causal=near & rows["emotional"], unaided_causal=near)}
