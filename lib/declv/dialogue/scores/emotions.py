"""Each turn's emotion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from declv.dialogue.turns import NEUTRAL, Dialogue
from declv.evaluation.bootstrap import Figures, Sample

KEY = ["dialogue", "turn"]


def gold(dialogues: Sequence[Dialogue]) -> pd.DataFrame:
    rows = [(d.id, number, turn.emotion, turn.text) for d in dialogues for number, turn in enumerate(d.turns, 1)]
    return pd.DataFrame(rows, columns=[*KEY, "label", "text"])


def figures(rows: pd.DataFrame, sample: Sample) -> Figures:
    label, found = rows["label"].to_numpy(), rows["emotion"].to_numpy()
    weighted = [sample.mean(label == name) * sample.f1(label == name, found == name) for name in np.unique(label)]
    hits, called = (label == found) & (label != NEUTRAL), np.add(label != NEUTRAL, found != NEUTRAL, dtype=int)
    return {"weighted_f1": np.sum(weighted, axis=0), "micro_f1_without_neutral": sample.ratio(2 * hits, called)}


def baselines(train: Sequence[Dialogue], test: Sequence[Dialogue]) -> dict[str, pd.DataFrame]:
    seen, asked = gold(train), gold(test)
    words = make_pipeline(
        TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True),
        SGDClassifier(loss="log_loss", alpha=0.1 / len(seen), random_state=0),
    )
    guesses = {
        "commonest": seen["label"].mode()[0],
        "commonest_but_neutral": seen.loc[seen["label"] != NEUTRAL, "label"].mode()[0],
        "words": words.fit(seen["text"], seen["label"]).predict(asked["text"]),
    }
    return {name: asked[KEY].assign(emotion=guess) for name, guess in guesses.items()}
