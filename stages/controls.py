"""For the dialogue and video stages: each fold and seed has a model, and a control without the consistency loss."""

import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
        checkpoint.unlink(missing_ok=True)
    shutil.copytree(kept, folder)
