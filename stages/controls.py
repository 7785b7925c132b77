"""For the dialogue and video stages: each fold and seed has a model, and a control without the consistency loss."""

import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from declv.evaluation.bootstrap import Figures, describe
from declv.files import atomic_folder


class Run(NamedTuple):
    fold: int
    seed: int
    control: bool

    @property
    def name(self) -> str:
        return f"fold-{self.fold}-seed-{self.seed}{'-control' * self.control}"


def runs(fold: int, seeds: Sequence[int], ccc_weight: float) -> list[Run]:
    return [Run(fold, seed, control) for seed in seeds for control in ((False, True) if ccc_weight else (False,))]


def train_once(kept: Path, folder: Path, train: Callable[[Path], Any]) -> None:
    """`train` takes a checkpoint and gives a model. That is `kept`, for an interrupted stage or another experiment."""
    if not kept.exists():
        print(f"Training {folder.name}", file=sys.stderr)
        model = train(checkpoint := kept.with_suffix(".checkpoint"))
        with atomic_folder(kept) as draft:
            model.save(draft)
        checkpoint.unlink()
    shutil.copytree(kept, folder)


def _mean(seeds: Mapping[int, Figures]) -> Figures:
    return {name: np.mean([own[name] for own in seeds.values()], axis=0) for name in next(iter(seeds.values()))}


def _described(seeds: Mapping[int, Figures]) -> dict[str, Any]:
    return describe(_mean(seeds)) | {"seeds": {f"seed-{n}": describe(own, intervals=False) for n, own in seeds.items()}}


def beside_controls(ours: Mapping[int, Figures], controls: Mapping[int, Figures]) -> dict[str, Any]:
    """From each seed's figures: their mean, that of the controls, and the paired difference."""
    if not controls:
        return _described(ours)
    other = _mean(controls)
    gain = describe({name: values - other[name] for name, values in _mean(ours).items()})
    return _described(ours) | {"without_ccc": _described(controls), "gain_from_ccc": gain}
