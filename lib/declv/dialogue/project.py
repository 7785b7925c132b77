"""Where a project keeps the files of one dialogue corpus. Only stages and commands use this."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from declv import tables
from declv.dialogue.turns import Dialogue, Turn
from declv.files import atomic_folder


def _turn(text: str, speaker: str, emotion: str | None, causes: list[int] | None) -> Turn:
    return Turn(text, speaker, emotion, None if causes is None else tuple(causes))


@dataclass(frozen=True)
class DialogueFiles:
    name: str

    def data(self, name: str) -> Path:
        return Path("data", f"dialogue-{self.name}", name)

    @property
    def models(self) -> Path:
        return Path("models", f"dialogue-{self.name}")

    def write_corpus(self, dialogues: list[Dialogue], folds: pd.DataFrame) -> None:
        with atomic_folder(self.data("corpus")) as draft:
            rows = [{"position": number, **asdict(dialogue)} for number, dialogue in enumerate(dialogues)]
            tables.DIALOGUES.write(draft / "dialogues.parquet", rows)
            tables.FOLDS.write(draft / "folds.parquet", folds)

    @cached_property
    def dialogues(self) -> list[Dialogue]:
        rows = tables.DIALOGUES.read_arrow(self.data("corpus/dialogues.parquet")).to_pylist()
        return [Dialogue(row["id"], tuple(_turn(**turn) for turn in row["turns"])) for row in rows]

    def part(self, fold: int, role: str) -> list[Dialogue]:
        """A fold's `train`, `dev` or `test` dialogues, in the corpus's order."""
        names = set(tables.FOLDS.read(self.data("corpus/folds.parquet"), fold=fold, role=role)["document"])
        return [dialogue for dialogue in self.dialogues if dialogue.id in names]
