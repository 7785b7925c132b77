"""Platt scaling, for each scope: a model is too sure across sentences, and too unsure within one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

_EDGE = 1e-6


def _logits(scores: pd.Series) -> np.ndarray:
    inside = scores.to_numpy(np.float64).clip(_EDGE, 1 - _EDGE)
    return np.log(inside / (1 - inside))


@dataclass(frozen=True)
class Calibration:
    """Each is the slope and the intercept of a new logit."""

    same_sentence: list[float]
    cross_sentence: list[float]

    @classmethod
    def fit(cls, dev: pd.DataFrame) -> "Calibration":
        """From `score`, `distance` and gold `causal`."""
        scopes = (dev[dev["distance"] == 0], dev[dev["distance"] > 0])
        fits = (LogisticRegression().fit(_logits(rows["score"])[:, None], rows["causal"]) for rows in scopes)
        return cls(*([fit.coef_.item(), fit.intercept_.item()] for fit in fits))

    def apply(self, pairs: pd.DataFrame) -> np.ndarray:
        slope, intercept = np.where(pairs[["distance"]] == 0, self.same_sentence, self.cross_sentence).T
        return 1 / (1 + np.exp(-slope * _logits(pairs["score"]) - intercept))
