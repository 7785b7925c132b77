"""Trains a segmenter, a video a step."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from declv.hardware import Hardware
from declv.model.loop import Schedule, Task, fit
from declv.sections.video import VideoParams
from declv.video.consistency import SegmentConsistency
from declv.video.judge import Judge
from declv.video.network import Segmenter
from declv.video.segments import Video

_LARGEST_JUMP = 4.0
"""MS-TCN's tau: a larger change in a log probability counts as a real boundary, and isn't smoothed."""


class Objective(Task):
    def __init__(
        self,
        train: Sequence[Video],
        dev: Judge,
        width: int,
        actions: Sequence[str],
        params: VideoParams,
        hardware: Hardware,
        seed: int,
    ) -> None:
        super().__init__()
        self.videos, self.dev, self.settings, self.hardware, self.seed = train, dev, params.train, hardware, seed
        torch.manual_seed(seed)
        self.model = Segmenter(width, actions, params.stride, params.network)
        self.consistency = SegmentConsistency(
            params.network.channels, params.train.max_segments, params.train.max_views
        )
        # With draws of its own for the loss, a model and its control get the same dropout.
        self._generator = torch.Generator()

    def learning_rate(self, parameter: str) -> float:
        return self.settings.lr

    def batches(self, epoch: int, rng: np.random.Generator) -> list[Video]:
        self._generator.manual_seed(int(rng.integers(2**62)))
        return [self.videos[n] for n in rng.permutation(len(self.videos))]

    def loss(self, video: Video) -> tuple[Tensor, dict[str, Tensor]]:
        settings, (logits, frames) = self.settings, self.model(video)
        labels = torch.tensor(video.labels[:: self.model.stride], dtype=torch.long, device=logits.device)
        scores = logits.log_softmax(dim=1)
        jumps = (scores[..., 1:] - scores[..., :-1].detach()).square().clamp(max=_LARGEST_JUMP**2)
        terms = {
            "task_loss": len(scores) * nll_loss(scores, labels.expand(len(scores), -1)),
            "smoothing_loss": jumps.sum() / max(1, jumps[0].numel()),
        }
        total = terms["task_loss"] + settings.smoothing * terms["smoothing_loss"]
        if settings.ccc_weight:
            terms["graph_loss"], terms["frame_loss"] = self.consistency(frames, labels, self._generator)
            total = total + settings.ccc_weight * terms["graph_loss"].lerp(terms["frame_loss"], settings.frame_share)
        return total, terms

    def validate(self) -> dict[str, float]:
        return {"dev": self.dev.figure([self.model.label(video, self.hardware) for video in self.dev.videos])}


def train_model(task: Objective, checkpoint: Path) -> Segmenter:
    """Its epoch is chosen on dev."""
    own = task.settings
    schedule = Schedule(own.epochs, warmup=0.1, decay=True, weight_decay=own.weight_decay, tolerance=own.tolerance)
    progress = fit(task, schedule, task.hardware, task.seed, checkpoint)
    chosen = progress.history[progress.chosen_epoch - 1]
    task.model.notes = {"videos": len(task.videos), "hardware": str(task.hardware), **chosen}
    return task.model
