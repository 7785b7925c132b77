"""Scores any system's labels on a list of videos."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from declv.evaluation.bootstrap import Figures, Sample
from declv.video.metrics import OVERLAPS, compare
from declv.video.segments import Video


class Judge:
    """The bootstrap draws whole videos. One that several splits test is listed for each, and drawn as one."""

    def __init__(self, videos: Sequence[Video], background: Sequence[int], resamples: int = 0) -> None:
        self.videos, self._background = videos, background
        names, units = np.unique([video.name for video in videos], return_inverse=True)
        self._sample = Sample(units, Sample.weigh(len(names), resamples))

    def figures(self, found: Sequence[np.ndarray]) -> Figures:
        """Of a label for each frame of each video. All but `segments_per_video` are percentages."""
        pairs, sample = zip(self.videos, found, strict=True), self._sample
        rows = pd.DataFrame([compare(video.labels, labels, self._background) for video, labels in pairs])
        segments = rows["gold_segments"] + rows["found_segments"]
        return {
            "accuracy": 100 * sample.ratio(rows["right_frames"], rows["frames"]),
            "edit": 100 * sample.mean(rows["edit"]),
            **{f"f1_at_{k}": 100 * sample.ratio(2 * rows[f"hits_{k}"], segments) for k in OVERLAPS},
            "c_dis": 100 * sample.mean(rows["c_dis"]),
            "segments_per_video": sample.mean(rows["found_segments"]),
        }

    def figure(self, found: Sequence[np.ndarray]) -> float:
        """What chooses on dev: the mean of accuracy, edit score and the three F1."""
        figures = self.figures(found)
        return float(np.mean([figures[name][0] for name in ("accuracy", "edit", *(f"f1_at_{k}" for k in OVERLAPS))]))
