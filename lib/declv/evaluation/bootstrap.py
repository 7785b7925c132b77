"""Intervals from resampling whole units, such as documents, dialogues or videos."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def draws(units: int, resamples: int) -> np.ndarray:
    """How often each resample holds each unit; shape (resamples, units).

    The seed is fixed, so that two systems on the same units get the same resamples, and can be compared in pairs.
    """
    rng = np.random.default_rng(0)
    return np.array([np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(resamples)])


def interval(values: np.ndarray) -> dict[str, float]:
    """The middle 95%."""
    return {"low": float(np.quantile(values, 0.025)), "high": float(np.quantile(values, 0.975))}


Figures = dict[str, np.ndarray]
"""By a name such as `graph.auroc`: the figure on the real sample, and then on each resample."""


@dataclass(frozen=True)
class Sample:
    """Rows that belong to units. Each method gives a value for the real sample, and then one for each resample."""

    units: np.ndarray
    """Each row's unit, counted from 0."""
    weights: np.ndarray

    @staticmethod
    def weigh(units: int, resamples: int) -> np.ndarray:
        return np.vstack([np.ones(units), *draws(units, resamples)])

    def sum(self, values: ArrayLike) -> np.ndarray:
        return self.weights @ np.bincount(self.units, np.asarray(values, np.float64), self.weights.shape[1])

    def ratio(self, values: ArrayLike, counts: ArrayLike) -> np.ndarray:
        """0 where there is nothing to count."""
        return self.sum(values) / np.maximum(self.sum(counts), 1)

    def mean(self, values: ArrayLike) -> np.ndarray:
        """Of the values that aren't NaN."""
        values = np.asarray(values, np.float64)
        return self.ratio(np.nan_to_num(values), ~np.isnan(values))

    def f1(self, gold: ArrayLike, found: ArrayLike) -> np.ndarray:
        return self.ratio(2 * np.logical_and(gold, found), np.add(gold, found, dtype=np.float64))

    def auroc(self, gold: ArrayLike, scores: ArrayLike) -> np.ndarray:
        """The scores are sorted once, for all resamples. With one class alone, it is 0.5."""
        levels, rank = np.unique(scores, return_inverse=True)
        places, areas = 2 * rank + np.asarray(gold), []
        for weights in self.weights:
            no, yes = np.bincount(places, weights[self.units], 2 * len(levels)).reshape(-1, 2).T
            areas.append(yes @ (no.cumsum() - no / 2) / pairs if (pairs := yes.sum() * no.sum()) else 0.5)
        return np.array(areas)


def describe(figures: Figures, intervals: bool = True) -> dict[str, Any]:
    """For JSON: each figure under the parts of its name, beside its interval."""
    result: dict[str, Any] = {}
    for name, values in figures.items():
        *groups, last = name.split(".")
        group = reduce(lambda parent, key: parent.setdefault(key, {}), groups, result)
        group[last] = float(values[0])
        if intervals:
            group[f"{last}_interval"] = interval(values[1:])
    return result
