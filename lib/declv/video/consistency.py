"""The consistency of frames with their segments. Chen, Yang and Du give no equation; docs/video.md has this reading."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity

from declv.consistency.loss import ordered_inconsistency

_START = -3.0
"""The logit of a strength at first. With strengths near 1/2, the first segment would drown all the later ones."""


class SegmentConsistency(nn.Module):
    def __init__(self, channels: int, max_segments: int, max_views: int) -> None:
        super().__init__()
        self.max_segments, self.max_views = max_segments, max_views
        self.norm = nn.LayerNorm(channels, elementwise_affine=False)
        self.effect, self.cause = nn.Linear(channels, channels), nn.Linear(channels, channels)

    def graph(self, segments: Tensor) -> Tensor:
        """The strength of each segment on each later one."""
        vectors = self.norm(segments)
        logits = self.effect(vectors) @ self.cause(vectors).T / segments.shape[1] ** 0.5
        return (logits.float() + _START).sigmoid().tril(-1)

    def forward(self, frames: Tensor, labels: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Eq. 19 for the labelled segments, and the mean cosine distance from a frame to its segment.

        `frames` has shape (frames, channels). Of more than `max_segments` segments, Eq. 19 takes a random run.
        """
        _, owners, lengths = labels.unique_consecutive(return_inverse=True, return_counts=True)
        frames = frames - frames.mean(dim=0)
        segments = frames.new_zeros(len(lengths), frames.shape[1]).index_add(0, owners, frames) / lengths[:, None]
        if len(segments) == 1:
            return frames.new_zeros(()), frames.new_zeros(())
        distance = 1 - cosine_similarity(frames, segments.index_select(0, owners)).mean()

        first = int(torch.randint(max(0, len(segments) - self.max_segments) + 1, (), generator=generator))
        window = segments[first : first + self.max_segments]
        mask = window.new_ones(1, len(window), dtype=torch.bool)
        gap = ordered_inconsistency(self.graph(window)[None], window[None], mask, self.max_views, generator)
        return gap[0], distance
