"""Systems that know nothing of time."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from declv.video.features import read_features
from declv.video.segments import Video, at_full_rate

_SAMPLE = 25_000
"""About the most frames that the linear classifier learns from, evenly spaced."""


def commonest_action(train: Sequence[Video], test: Sequence[Video]) -> list[np.ndarray]:
    action = np.bincount(np.concatenate([video.labels for video in train])).argmax()
    return [np.full(len(video.labels), action) for video in test]


def linear(train: Sequence[Video], test: Sequence[Video], stride: int) -> list[np.ndarray]:
    """Logistic regression on each frame alone."""
    step = max(stride, math.ceil(sum(len(video.labels) for video in train) / _SAMPLE))
    labels = np.concatenate([video.labels[::step] for video in train])
    if (labels == labels[0]).all():
        return [np.full(len(video.labels), labels[0]) for video in test]
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))
    model.fit(np.concatenate([read_features(video.features, step).T for video in train]), labels)
    return [
        at_full_rate(model.predict(read_features(video.features, stride).T), stride, len(video.labels))
        for video in test
    ]
