"""The params of the dialogue corpora, and of the model that is trained on them."""

from typing import Annotated, Literal

from pydantic import Field

from declv.sections.fields import (
    DISTINCT,
    Count,
    Dropout,
    Encoding,
    Natural,
    Positive,
    Section,
    Seed,
    Seeds,
    Share,
    Text,
    Weight,
)

CorpusName = Literal["own", "causalogue", "reccon", "meld", "emorynlp", "dailydialog"]


class DialogueParams(Section):
    corpora: Annotated[list[CorpusName], DISTINCT] = []
    path: Text = "sample/dialogues.jsonl"
    encoding: Encoding = "utf-8"
    protocol: Literal["official", "grouped"] = "official"
    count: Annotated[int, Field(ge=3)] = 10
    folds: Annotated[list[Natural], Field(min_length=1), DISTINCT] = [0]
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    seed: Seed = 0


class TurnEncoderParams(Section):
    model: Text = "FacebookAI/roberta-base"
    context: bool = True
    reach: Count = 3
    tune_layers: Natural = 0
    tune_epochs: Count = 2
    tune_dialogues: Count = 2000
    lora_rank: Count = 16
    lr: Positive = 3e-4


class SemParams(Section):
    width: Count = 128
    dropout: Dropout = 0.3
    adjacency: bool = True
    triangular: bool = True


class SemTrainParams(Section):
    seeds: Seeds = [0]
    epochs: Count = 5
    batch_size: Count = 32
    lr: Positive = 1e-3
    weight_decay: Weight = 0.1
    tolerance: Share = 0.005
    elbo_weight: Weight = 0.1
    ccc_weight: Weight = 1.0
    similarity: Literal["cosine", "distance"] = "cosine"
    view_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    max_views: Count = 16
