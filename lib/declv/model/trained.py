"""A trained model, and its folder: safetensors weights, the tokenizer, and `declv.json`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from safetensors.torch import load_model, save_model
from torch import nn
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from declv.config import EnergyParams, ModelParams
from declv.errors import DeclvError
from declv.files import read_json, write_json
from declv.hardware import Hardware
from declv.model.encoder import Encoder
from declv.model.energy import Energy
from declv.model.prompt import PromptScorer
from declv.model.scorer import Scorer
from declv.model.second_opinion import SecondOpinion
from declv.model.shared import SharedScorer
from declv.model.thresholds import Thresholds
from declv.pairs import DocumentPairs
from declv.pretrained import load_weights, loading

FORMAT = 1
_KINDS: dict[str, tuple[Any, Any]] = {
    "shared": (SharedScorer, AutoModel),
    "prompt": (PromptScorer, AutoModelForMaskedLM),
}


def _scorer(network: Any, source: str, params: ModelParams) -> Scorer:
    with loading(source):
        tokenizer = AutoTokenizer.from_pretrained(source)
    if getattr(network, "pooler", None):
        network.pooler = None
    return _KINDS[params.scorer][0](Encoder(network, tokenizer, params.max_tokens), params)


def new_scorer(params: ModelParams) -> Scorer:
    """The pretrained encoder under a random head."""
    return _scorer(load_weights(_KINDS[params.scorer][1], params.encoder), params.encoder, params)


def new_opinion(scorer: Scorer, params: ModelParams) -> SecondOpinion | None:
    asked = params.scorer == "shared" and (params.attention_share or params.coreference_share)
    return SecondOpinion(scorer.encoder.heads, params) if asked else None


@dataclass(frozen=True)
class Model:
    scorer: Scorer
    opinion: SecondOpinion | None
    energy: Energy
    thresholds: Thresholds
    params: ModelParams
    energy_params: EnergyParams
    training: dict[str, Any]
    """How it was trained, for the results."""

    def predict(self, groups: Sequence[DocumentPairs], hardware: Hardware) -> pd.DataFrame:
        """`Scorer.predict`'s columns, and the decision, `causal`."""
        if self.opinion:
            self.opinion.to(hardware.device)
        with hardware.autocast():
            rows = self.scorer.to(hardware.device).predict(groups, self.opinion)
        return rows.assign(causal=self.thresholds.decide(rows))

    def _weights(self) -> nn.Module:
        parts = {"scorer": self.scorer, "opinion": self.opinion, "energy": self.energy}
        return nn.ModuleDict({name: part for name, part in parts.items() if part})

    def save(self, folder: Path) -> None:
        self.scorer.encoder.network.config.save_pretrained(folder)
        self.scorer.encoder.tokenizer.save_pretrained(folder)
        save_model(self._weights(), str(folder / "weights.safetensors"))
        notes = {
            "format": FORMAT,
            "model": self.params.model_dump(),
            "energy": self.energy_params.model_dump(),
            "thresholds": asdict(self.thresholds),
            "training": self.training,
        }
        write_json(folder / "declv.json", notes, exact=True)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        """It needs nothing but the folder."""
        notes = read_json(folder / "declv.json")
        if notes["format"] > FORMAT:
            raise DeclvError(f"{folder} has format {notes['format']}, but this declv reads {FORMAT}. Upgrade declv.")
        params, energy = ModelParams(**notes["model"]), EnergyParams(**notes["energy"])
        with loading(str(folder)):
            scorer = _scorer(
                _KINDS[params.scorer][1].from_config(AutoConfig.from_pretrained(folder)), str(folder), params
            )
            parts = scorer.eval(), new_opinion(scorer, params), Energy(scorer.width, energy)
            model = cls(*parts, Thresholds(**notes["thresholds"]), params, energy, notes["training"])
            load_model(model._weights(), folder / "weights.safetensors")
        return model
