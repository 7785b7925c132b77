"""A labelled video, and its segments."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True, eq=False)
class Video:
    name: str
    labels: np.ndarray
    """The number of each frame's action."""
    features: Path
    """Opened at each use: Breakfast has more videos than a process may have open files."""


class Segments(NamedTuple):
    """The runs of frames with one action. Frames count from 0, and an end is exclusive."""

    starts: np.ndarray
    ends: np.ndarray
    actions: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray) -> "Segments":
        starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
        return cls(starts, np.append(starts[1:], len(labels)), labels[starts])

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts


def at_full_rate(labels: np.ndarray, stride: int, frames: int) -> np.ndarray:
    """A frame that the stride skipped takes the label of the last one that it kept."""
    return labels[np.arange(frames) // stride]
