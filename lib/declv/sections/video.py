"""The params of action segmentation."""

from typing import Annotated, Literal

from pydantic import Field

from declv.sections.fields import (
    DISTINCT,
    Count,
    Dropout,
    Encoding,
    Positive,
    Section,
    Seed,
    Seeds,
    Share,
    Text,
    Weight,
)


class SimulationParams(Section):
    width: Annotated[int, Field(ge=1, le=4096)] = 32
    noise: Annotated[float, Field(ge=0, le=1000)] = 2.5
    correlation: Share = 0.8
    blur: Annotated[int, Field(ge=0, le=1000)] = 7
    seed: Seed = 0


class NetworkParams(Section):
    stages: Count = 4
    layers: Annotated[int, Field(ge=1, le=16)] = 10
    channels: Count = 64
    dropout: Dropout = 0.5


class VideoTrainParams(Section):
    seeds: Seeds = [0]
    epochs: Count = 50
    lr: Positive = 5e-4
    weight_decay: Weight = 0.001
    tolerance: Weight = 1.0
    smoothing: Weight = 0.15
    ccc_weight: Weight = 1.0
    frame_share: Share = 0.5
    max_segments: Annotated[int, Field(ge=2, le=1000)] = 32
    max_views: Count = 16


class VideoParams(Section):
    corpora: Annotated[list[Literal["own", "gtea"]], DISTINCT] = []
    path: Text = "sample/videos"
    encoding: Encoding = "utf-8"
    features: Literal["files", "simulated"] = "files"
    splits: Annotated[list[Count], Field(min_length=1), DISTINCT] = [1]
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    seed: Seed = 0
    background: list[Text] = ["background"]
    stride: Count = 1
    simulation: SimulationParams = SimulationParams()
    network: NetworkParams = NetworkParams()
    train: VideoTrainParams = VideoTrainParams()
