"""Gives the stages a fold's model, and a fixed encoder the readings that earlier runs have kept."""

from declv.bundled import SHIPPED
from declv.cache import Cache
from declv.config import ModelParams
from declv.hardware import Hardware
from declv.model import encoder, lora, packed, reading, tokens
from declv.model.trained import Model
from declv.project import Project


def readings(project: Project, params: ModelParams, revision: str, from_shipped: bool, hardware: Hardware) -> Cache:
    """They hold no label and depend on no fold, so all folds and experiments share them."""
    inputs = [params.encoder, revision, params.max_tokens, str(hardware), encoder, packed, reading, tokens]
    inputs += [SHIPPED / "adapters.safetensors", lora] if from_shipped else []
    return Cache(project.keyed("readings", inputs).with_suffix(".sqlite"))


def load_model(project: Project, fold: int, hardware: Hardware) -> Model:
    model = Model.load(project.model(fold))
    from_shipped = model.training["from_shipped"]
    if model.pretrained and (from_shipped or not model.adapters):
        model.scorer.encoder.readings = readings(project, model.params, model.pretrained, from_shipped, hardware)
    return model
