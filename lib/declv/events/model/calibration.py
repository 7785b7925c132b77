"""Platt scaling, which turns scores into probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_EDGE = 1e-6


def logits(scores: Any) -> np.ndarray:
    inside = np.asarray(scores, np.float64).clip(_EDGE, 1 - _EDGE)
    return np.log(inside / (1 - inside))


@dataclass(frozen=True)
class Calibration:
    """For each scope, the slope and the intercept that turn a logit into a calibrated one."""

    same_sentence: list[float]
    cross_sentence: list[float]

    @classmethod
    def fit(cls, dev: Any) -> "Calibration":
        """Fits a logistic regression for each scope, on a data frame's `score`, `distance` and gold `causal`."""
        # Prediction runs without scikit-learn.
        from sklearn.linear_model import LogisticRegression

        scopes = (dev[dev["distance"] == 0], dev[dev["distance"] > 0])
        fits = (LogisticRegression().fit(logits(rows["score"])[:, None], rows["causal"]) for rows in scopes)
        return cls(*([fit.coef_.item(), fit.intercept_.item()] for fit in fits))

    def apply(self, pairs: Any) -> np.ndarray:
        """Takes the columns `score` and `distance`, in a data frame or a dict."""
        same = np.asarray(pairs["distance"])[:, None] == 0
        slope, intercept = np.where(same, self.same_sentence, self.cross_sentence).T
        return 1 / (1 + np.exp(-slope * logits(pairs["score"]) - intercept))
