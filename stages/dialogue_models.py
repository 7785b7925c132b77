"""Gives the dialogue stages an encoder with the readings that earlier runs have kept."""

import hashlib

from safetensors.torch import save
from torch import Tensor

from declv.cache import Cache
from declv.dialogue import encoder as turn_code
from declv.dialogue.encoder import TurnEncoder
from declv.hardware import Hardware
from declv.model import encoder, lora, packed, reading, tokens
from declv.project import Project
from declv.sections.dialogue import TurnEncoderParams


def turn_encoder(
    project: Project, params: TurnEncoderParams, revision: str, adapters: dict[str, Tensor], hardware: Hardware
) -> TurnEncoder:
    """Its readings are shared by every fold, seed and experiment with the same encoder."""
    weights = [revision, hashlib.sha256(save(adapters)).hexdigest(), str(hardware)]
    inputs = [*weights, params.context, params.reach, turn_code, encoder, lora, packed, reading, tokens]
    return TurnEncoder(params, revision, adapters, Cache(project.keyed("readings", inputs).with_suffix(".sqlite")))
