"""Precision, recall, F1 and direction accuracy from pooled counts, with bootstrap intervals over documents."""

from typing import Any

import numpy as np
import pandas as pd

from declv.evaluation.bootstrap import draws, interval


def scopes(pairs: pd.DataFrame) -> dict[str, pd.Series]:
    """Those of the three scopes that hold a pair."""
    same = pairs["distance"] == 0
    masks = {"same_sentence": same, "cross_sentence": ~same, "all": same | ~same}
    return {name: mask for name, mask in masks.items() if mask.any()}


def _counts(gold: pd.DataFrame, system: pd.DataFrame, scope: pd.Series) -> np.ndarray:
    """For each document: hits, pairs called causal, causal pairs, right directions, known directions."""
    directed = gold["direction"] != 0
    right_way = directed & (system["forward"] >= 0.5).where(gold["direction"] > 0, system["forward"] < 0.5)
    columns = [gold["causal"] & system["causal"], system["causal"], gold["causal"], right_way, directed]
    return pd.concat([column & scope for column in columns], axis=1).groupby(gold["document"]).sum().to_numpy()


def _figures(counts: np.ndarray) -> dict[str, np.ndarray]:
    hits, called, causal, right_way, directed = counts.T
    return {
        "precision": hits / np.maximum(called, 1),
        "recall": hits / np.maximum(causal, 1),
        "f1": 2 * hits / np.maximum(called + causal, 1),
        "direction_accuracy": right_way / np.maximum(directed, 1),
    }


def _resampled(counts: np.ndarray, resamples: int) -> dict[str, np.ndarray]:
    return _figures(draws(len(counts), resamples) @ counts)


def score(gold: pd.DataFrame, system: pd.DataFrame, resamples: int = 0) -> dict[str, dict[str, Any]]:
    """Score `system`'s `causal` and `forward` against rows of the pairs table with the same index.

    Direction is scored on all gold links that have one, found or not; a null `forward` is wrong.
    With `resamples`, F1 gets a 95% interval.
    """
    result = {}
    for name, scope in scopes(gold).items():
        counts = _counts(gold, system, scope)
        figures: dict[str, Any] = {key: float(value) for key, value in _figures(counts.sum(axis=0)).items()}
        if not counts[:, -1].any():
            figures["direction_accuracy"] = None
        if resamples:
            figures["f1_interval"] = interval(_resampled(counts, resamples)["f1"])
        result[name] = figures
    return result


def compare(
    gold: pd.DataFrame, system: pd.DataFrame, other: pd.DataFrame, resamples: int, figure: str = "f1"
) -> dict[str, Any]:
    """`system`'s `figure` less `other`'s, with a 95% interval from a paired bootstrap."""
    result = {}
    for name, scope in scopes(gold).items():
        ours, theirs = _counts(gold, system, scope), _counts(gold, other, scope)
        gain = _figures(ours.sum(axis=0))[figure] - _figures(theirs.sum(axis=0))[figure]
        spread = interval(_resampled(ours, resamples)[figure] - _resampled(theirs, resamples)[figure])
        result[name] = {figure: float(gain), **spread}
    return result
