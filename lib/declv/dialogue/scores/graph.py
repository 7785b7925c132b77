"""The CCC paper's Table 3, over the pairs of an earlier and a later turn."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from declv.dialogue.turns import Dialogue
from declv.evaluation.bootstrap import Figures, Sample

KEY = ["dialogue", "cause", "effect"]


def gold(dialogues: Sequence[Dialogue]) -> pd.DataFrame:
    rows = [
        (dialogue.id, cause + 1, effect + 1, cause in (turn.causes or ()))
        for dialogue in dialogues
        for effect, turn in enumerate(dialogue.turns)
        for cause in range(effect)
    ]
    return pd.DataFrame(rows, columns=[*KEY, "label"])


def figures(rows: pd.DataFrame, sample: Sample) -> Figures:
    """The Hamming distance is the number of wrong pairs in a dialogue."""
    label, score, causal = rows["label"], rows["score"], rows["causal"]
    result = {
        "graph.auroc": sample.auroc(label, score),
        "graph.f1": sample.f1(label, causal),
        "graph.hamming": sample.ratio(label != causal, rows["effect"] == 2),
    }
    if (second := rows.get("representation_score")) is not None:
        result["representation.auroc"] = sample.auroc(label, second)
        result["representation.f1"] = sample.f1(label, second >= 0.5)
        result["head_agreement.auroc"] = sample.auroc(causal, second)
        result["head_agreement.one_less_mse"] = 1 - sample.mean((score - second) ** 2)
    return result


def _described(dialogues: Sequence[Dialogue]) -> pd.DataFrame:
    """`gold`, with the opening, and the lengths of the effect's turn, of the three before it and of the three after."""
    rows, openings = gold(dialogues), {dialogue.id: dialogue.opening for dialogue in dialogues}
    lengths = {dialogue.id: np.pad([len(turn.text) for turn in dialogue.turns], 3) for dialogue in dialogues}
    around = [
        lengths[name][effect - 1 : effect + 6] for name, effect in zip(rows["dialogue"], rows["effect"], strict=True)
    ]
    return rows.assign(opening=rows["dialogue"].map(openings), lengths=around)


def baselines(train: Sequence[Dialogue], test: Sequence[Dialogue]) -> dict[str, pd.DataFrame]:
    """Each predicts a pair of places on its own. One that training lacks scores 0."""
    seen, asked, places = _described(train), _described(test), ["cause", "effect"]

    def frequency(keys: list[str]) -> pd.Series:
        return asked.join(seen.groupby(keys)["label"].mean().rename("score"), on=keys)["score"]

    by_place, by_length = frequency(places).fillna(0), pd.Series(0.0, asked.index)
    wanted = asked.groupby(places).indices
    for place, rows in seen.groupby(places):
        if (chosen := wanted.get(place)) is not None:
            fit = Ridge().fit(np.stack(rows["lengths"]), rows["label"])
            by_length.iloc[chosen] = fit.predict(np.stack(asked["lengths"].iloc[chosen]))
    scores = {"place": by_place, "lengths": by_length, "opening": frequency(["opening", *places]).fillna(by_place)}
    return {name: asked[KEY].assign(score=score, causal=score >= 0.5) for name, score in scores.items()}
