"""Where a project keeps its files. Only stages and commands use this; the rest of the library takes values."""

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from declv import tables
from declv.cache import Cache, content_key
from declv.config import Params
from declv.document import Document, Event, Link
from declv.downloads import Downloader
from declv.files import sha256
from declv.pairs import Corpus
from declv.params_file import load_params
from declv.sections.fields import Section


def write_documents(path: Path, documents: list[Document]) -> None:
    tables.DOCUMENTS.write(path, [{"position": number, **asdict(d)} for number, d in enumerate(documents)])


def read_documents(path: Path) -> list[Document]:
    return [
        Document(
            row["id"],
            row["text"],
            tuple((start, end) for start, end in row["sentences"]),
            tuple(Event(**event) for event in row["events"]),
            tuple(Link(**link) for link in row["links"]),
            row["topic"],
        )
        for row in tables.DOCUMENTS.read_arrow(path).to_pylist()
    ]


def fold_file(fold: int) -> str:
    return f"fold-{fold}.parquet"


def _content(value: Any) -> Any:
    if isinstance(value, ModuleType):
        file = Path(str(value.__file__))
        return [sha256(part) for part in (sorted(file.parent.glob("*.py")) if file.stem == "__init__" else [file])]
    if isinstance(value, Path):
        return sha256(value)
    return value.model_dump() if isinstance(value, Section) else value


@dataclass(frozen=True)
class Project:
    """The project in the current folder."""

    params: Params

    @classmethod
    def open(cls) -> "Project":
        return cls(load_params(Path("params.yaml")))

    @property
    def workspace(self) -> Path:
        """The real workspace, also when DVC runs an experiment in a temporary copy."""
        return Path(os.environ.get("DVC_ROOT", ".")).resolve()

    @property
    def downloader(self) -> Downloader:
        mirror = os.environ.get("DECLV_MIRROR")
        return Downloader(self.scratch("downloads"), self.workspace / Path(mirror).expanduser() if mirror else None)

    def scratch(self, name: str) -> Path:
        return self.workspace / ".cache" / name

    def keyed(self, kind: str, inputs: list[Any]) -> Path:
        """A scratch path named after the content of `inputs`: values, params sections, files and modules."""
        return self.scratch(kind) / content_key(list(map(_content, inputs)))[:32]

    def cache(self, name: str) -> Cache:
        return Cache(self.scratch(f"{name}.sqlite"))

    def data(self, name: str) -> Path:
        return Path("data", self.params.corpus.name, name)

    def fold_table(self, stage: str, fold: int) -> Path:
        return self.data(stage) / fold_file(fold)

    def model(self, fold: int) -> Path:
        return Path("models", self.params.corpus.name, f"fold-{fold}")

    def helper(self, name: str) -> Path:
        return Path("models", f"{self.params.corpus.name}-helpers", name)

    def summary(self, stage: str) -> Path:
        return Path("metrics", "stages", f"{stage}.json")

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(
            read_documents(self.data("corpus/documents.parquet")), tables.PAIRS.read(self.data("corpus/pairs.parquet"))
        )

    def pairs_of(self, fold: int, role: str) -> pd.DataFrame:
        """The rows of `corpus.pairs` that are a fold's `train`, `dev` or `test` part."""
        return self.corpus.pairs_in(
            tables.FOLDS.read(self.data("corpus/folds.parquet"), fold=fold, role=role)["document"]
        )
