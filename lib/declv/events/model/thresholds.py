"""From scores to decisions: thresholds fitted on dev."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from declv.metrics import Counts
from declv.params.events import ThresholdRule


def _f1_by_cut(causal: Any, scores: Any) -> tuple[np.ndarray, np.ndarray]:
    """The F1 with each distinct score as the threshold, and those scores in rising order."""
    gold, scores = np.asarray(causal, dtype=bool), np.asarray(scores, dtype=np.float64)
    cuts = np.unique(scores)
    right, predicted = (len(part) - np.searchsorted(np.sort(part), cuts) for part in (scores[gold], scores))
    return Counts.from_totals(right, predicted, gold.sum()).f1, cuts


def best_threshold(causal: Any, scores: Any) -> float:
    """The threshold with the highest F1, halfway between the scores on its two sides."""
    f1, cuts = _f1_by_cut(causal, scores)
    best = int(f1.argmax())
    return float(cuts[best] + (cuts[best - 1] if best else 0)) / 2


def half_f1(causal: Any, scores: Any) -> float:
    """Half of the highest F1, which is the best threshold for calibrated scores (Lipton et al. 2014).

    The height of the F1 curve varies much less from one story to the next than the position of its peak.
    """
    return float(_f1_by_cut(causal, scores)[0].max()) / 2


@dataclass(frozen=True)
class Thresholds:
    same_sentence: float
    cross_sentence: float

    @classmethod
    def choose(cls, dev: pd.DataFrame, rule: ThresholdRule) -> "Thresholds":
        """Fits on `score`, `distance` and gold `causal`. A scope with no causal pair takes all pairs' threshold."""
        scopes = (dev[dev["distance"] == 0], dev[dev["distance"] > 0])
        parts = (scope if scope["causal"].any() else dev for scope in scopes)
        threshold = best_threshold if rule == "best_f1" else half_f1
        return cls(*(threshold(part["causal"], part["score"]) for part in parts))

    def decide(self, pairs: pd.DataFrame) -> np.ndarray:
        return pairs["score"].to_numpy() >= np.where(pairs["distance"] == 0, self.same_sentence, self.cross_sentence)
