"""A trained model, and its folder: safetensors weights, `declv.json`, and what a changed encoder needs."""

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
from declv.model.shared import SharedScorer
from declv.model.thresholds import Thresholds
from declv.pairs import DocumentPairs
from declv.pretrained import load_weights, loading, pinned

FORMAT = 1
_KINDS: dict[str, tuple[Any, Any]] = {
    "shared": (SharedScorer, AutoModel),
    "prompt": (PromptScorer, AutoModelForMaskedLM),
}


def _scorer(network: Any, source: str, params: ModelParams, commit: str | None = None) -> Scorer:
    with loading(source):
        tokenizer = AutoTokenizer.from_pretrained(source, revision=commit)
    if getattr(network, "pooler", None):
        network.pooler = None
    return _KINDS[params.scorer][0](Encoder(network, tokenizer, params.max_tokens), params)


def new_scorer(params: ModelParams, revision: str | None = None) -> Scorer:
    """The pretrained encoder under a random head."""
    commit = pinned(params.encoder, revision) if revision else None
    return _scorer(load_weights(_KINDS[params.scorer][1], params.encoder, commit), params.encoder, params, commit)


@dataclass(frozen=True)
class Model:
    scorer: Scorer
    energy: Energy
    thresholds: Thresholds
    params: ModelParams
    energy_params: EnergyParams
    training: dict[str, Any]
    """How it was trained, for the results."""
    pretrained: str | None
    """The revision of `params.encoder`, if training left it as it was. The folder then holds no copy of it."""

    def predict(self, groups: Sequence[DocumentPairs], hardware: Hardware) -> pd.DataFrame:
        """`Scorer.predict`'s columns, and the decision, `causal`."""
        with hardware.autocast():
            rows = self.scorer.to(hardware.device).predict(groups)
        return rows.assign(causal=self.thresholds.decide(rows))

    def _weights(self) -> nn.Module:
        scorer: nn.Module = self.scorer
        if self.pretrained:
            scorer = nn.ModuleDict({name: part for name, part in scorer.named_children() if name != "encoder"})
        return nn.ModuleDict({"scorer": scorer, "energy": self.energy})

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        if not self.pretrained:
            self.scorer.encoder.network.config.save_pretrained(folder)
            self.scorer.encoder.tokenizer.save_pretrained(folder)
        save_model(self._weights(), str(folder / "weights.safetensors"))
        notes = {
            "format": FORMAT,
            "model": self.params.model_dump(),
            "energy": self.energy_params.model_dump(),
            "thresholds": asdict(self.thresholds),
            "training": self.training,
            "pretrained": self.pretrained,
        }
        write_json(folder / "declv.json", notes, exact=True)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        notes = read_json(folder / "declv.json")
        if notes["format"] > FORMAT:
            raise DeclvError(f"{folder} has format {notes['format']}, but this declv reads {FORMAT}. Upgrade declv.")
        params, energy = ModelParams(**notes["model"]), EnergyParams(**notes["energy"])
        with loading(str(folder)):
            if pretrained := notes["pretrained"]:
                scorer = new_scorer(params, pretrained)
            else:
                network = _KINDS[params.scorer][1].from_config(AutoConfig.from_pretrained(folder))
                scorer = _scorer(network, str(folder), params)
            parts = scorer.eval(), Energy(scorer.width, energy), Thresholds(**notes["thresholds"])
            model = cls(*parts, params, energy, notes["training"], pretrained)
            load_model(model._weights(), folder / "weights.safetensors")
        return model
