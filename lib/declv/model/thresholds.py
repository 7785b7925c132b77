"""From scores to decisions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve


def best_threshold(causal: Any, scores: Any) -> float:
    """The threshold with the highest F1, halfway between the scores on its two sides."""
    precision, recall, cuts = precision_recall_curve(causal, np.asarray(scores, dtype=np.float64))
    best = int((precision * recall / np.maximum(precision + recall, 1e-12))[:-1].argmax())
    return float(cuts[best] + (cuts[best - 1] if best else 0)) / 2


@dataclass(frozen=True)
class Thresholds:
    same_sentence: float
    cross_sentence: float

    @classmethod
    def choose(cls, dev: pd.DataFrame) -> "Thresholds":
        """From `score`, `distance` and gold `causal`. A scope with no causal pair takes the threshold of all pairs."""
        scopes = (dev[dev["distance"] == 0], dev[dev["distance"] > 0])
        parts = (scope if scope["causal"].any() else dev for scope in scopes)
        return cls(*(best_threshold(part["causal"], part["score"]) for part in parts))

    def decide(self, pairs: pd.DataFrame) -> np.ndarray:
        return pairs["score"].to_numpy() >= np.where(pairs["distance"] == 0, self.same_sentence, self.cross_sentence)
