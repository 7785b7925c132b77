"""Where a project keeps the files of one video corpus. Only stages use this."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from declv import tables
from declv.files import read_json
from declv.video.segments import Segments, Video


def segment_rows(video: str, labels: np.ndarray, actions: list[str]) -> list[dict[str, Any]]:
    return [
        {"video": video, "start": start, "end": end, "action": actions[action]}
        for start, end, action in zip(*Segments.of(labels), strict=True)
    ]


@dataclass(frozen=True)
class VideoFiles:
    name: str

    def data(self, name: str) -> Path:
        return Path("data", f"video-{self.name}", name)

    @property
    def models(self) -> Path:
        return Path("models", f"video-{self.name}")

    @cached_property
    def notes(self) -> dict[str, Any]:
        """The actions, the background's places among them, and the features' kind, width, files and checksums."""
        return read_json(self.data("corpus/corpus.json"))

    @cached_property
    def videos(self) -> list[Video]:
        rows = tables.SEGMENTS.read(self.data("corpus/segments.parquet"))
        rows["number"] = rows["action"].map({name: n for n, name in enumerate(self.notes["actions"])}).astype(np.int16)
        return [
            Video(name, own["number"].to_numpy().repeat(own["end"] - own["start"]), Path(self.notes["files"][name]))
            for name, own in rows.groupby("video")
        ]

    def part(self, split: int, role: str) -> list[Video]:
        """A split's `train`, `dev` or `test` videos, by name."""
        names = set(tables.FOLDS.read(self.data("corpus/folds.parquet"), fold=split, role=role)["document"])
        return [video for video in self.videos if video.name in names]
