"""What the stages that train and score dialogue models share."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from safetensors.torch import save
from torch import Tensor

from declv.cache import Cache
from declv.config import Params
from declv.dialogue import encoder as turn_code
from declv.dialogue.encoder import TurnEncoder
from declv.hardware import Hardware
from declv.model import encoder, packed, reading, tokens
from declv.project import Project
from declv.sections.dialogue import TurnEncoderParams


class Run(NamedTuple):
    fold: int
    seed: int
    control: bool
    """Whether it is the same model without the consistency loss."""

    @property
    def name(self) -> str:
        return f"fold-{self.fold}-seed-{self.seed}{'-control' * self.control}"


def runs(params: Params, fold: int) -> Iterator[Run]:
    for seed in params.sem_train.seeds:
        yield Run(fold, seed, control=False)
        if params.sem_train.ccc_weight:
            yield Run(fold, seed, control=True)


def turn_encoder(
    project: Project, params: TurnEncoderParams, revision: str, adapters: dict[str, Tensor], hardware: Hardware
) -> TurnEncoder:
    """Its readings are shared by every fold, seed and experiment with the same encoder."""
    weights = [revision, hashlib.sha256(save(adapters)).hexdigest(), str(hardware)]
    inputs = [*weights, params.context, params.reach, turn_code, encoder, packed, reading, tokens]
    return TurnEncoder(params, revision, adapters, Cache(project.keyed("readings", inputs).with_suffix(".sqlite")))
