"""Tuples to train and score a generator: ATOMIC 2020 (Hwang et al. 2021, CC BY) and ConceptNet."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from declv.downloads import Downloader, read_sources
from declv.knowledge.comet import RELATIONS, plain_generation
from declv.knowledge.triples import read_excerpts

MANIFEST = Path(__file__).with_name("atomic.tsv")
# ATOMIC's samples hold about 40 tuples each of Causes and xReason.
_FROM_CONCEPTNET = {"Causes": "Causes", "MotivatedByGoal": "xReason"}
_NO_ANSWER = ("", "none")


@dataclass(frozen=True)
class Question:
    """A row of the official evaluation sample."""

    head: str
    relation: str
    references: list[str]
    comet_bart: str
    """The published model's best beam other than "none"."""


def _files(downloader: Downloader, suffix: str) -> list[Path]:
    return list(downloader.fetch([s for s in read_sources(MANIFEST) if s.path.endswith(suffix)]).values())


def _answers(texts: list[str]) -> list[str]:
    return [text for text in map(plain_generation, texts) if text not in _NO_ANSWER]


def read_questions(downloader: Downloader) -> list[Question]:
    """The rows of the five relations that have a reference other than "none"."""
    (file,) = _files(downloader, ".json")
    return [
        Question(row["head"], row["relation"], references, [*_answers(row["generations"]), ""][0])
        for row in map(json.loads, file.read_text(encoding="utf-8").splitlines())
        if row["relation"] in RELATIONS and (references := _answers(row["tails"]))
    ]


def read_tuples(downloader: Downloader) -> pd.DataFrame:
    """`head`, `relation` and `tail`, less every head of the evaluation sample: some of those are in ConceptNet."""
    names = {"input_text": "head", "prefix": "relation", "target_text": "tail"}
    frames = [
        pd.read_csv(file, sep="\t", usecols=list(names), dtype=str, na_filter=False, quoting=csv.QUOTE_NONE)
        for file in _files(downloader, ".tsv")
    ]
    edges = pd.DataFrame(read_excerpts(downloader))
    edges["relation"] = edges["relation"].map(_FROM_CONCEPTNET)
    tuples = pd.concat([*(frame.rename(columns=names) for frame in frames), edges])[["head", "relation", "tail"]]
    tuples["tail"] = tuples["tail"].map(plain_generation)
    held_out = {question.head.lower() for question in read_questions(downloader)}
    usable = tuples["relation"].isin(RELATIONS) & ~tuples["tail"].isin(_NO_ANSWER)
    return tuples[usable & ~tuples["head"].str.lower().isin(held_out)].drop_duplicates(ignore_index=True)
