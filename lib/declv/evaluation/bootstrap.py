"""Intervals from resampling whole units, such as documents, dialogues or videos."""

import numpy as np


def draws(units: int, resamples: int) -> np.ndarray:
    """How often each resample holds each unit; shape (resamples, units).

    The seed is fixed, so that two systems on the same units get the same resamples, and can be compared in pairs.
    """
    rng = np.random.default_rng(0)
    return np.array([np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(resamples)])


def interval(values: np.ndarray) -> dict[str, float]:
    """The middle 95%."""
    return {"low": float(np.quantile(values, 0.025)), "high": float(np.quantile(values, 0.975))}
