"""MELD (Poria et al. 2019, GPL-3.0): emotions in scenes of Friends."""

import csv
from itertools import groupby
from pathlib import Path

from declv.dialogue.corpora.published import Published
from declv.dialogue.turns import Dialogue, Turn
from declv.downloads import Downloader, read_sources

MANIFEST = Path(__file__).with_name("meld.tsv")


def parse_split(path: Path, split: str) -> list[Dialogue]:
    """Dialogue ids restart in each split, and utterance ids have gaps, so these only give the order."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (int(row["Dialogue_ID"]), int(row["Utterance_ID"])))
    return [
        Dialogue(f"{split}-{number}", tuple(Turn(row["Utterance"], row["Speaker"], row["Emotion"]) for row in turns))
        for number, turns in groupby(rows, lambda row: row["Dialogue_ID"])
    ]


def read_meld(downloader: Downloader) -> Published:
    files = downloader.fetch(read_sources(MANIFEST))
    return Published.of_parts(
        {role: parse_split(files[f"data/MELD/{role}_sent_emo.csv"], role) for role in ("train", "dev", "test")}
    )
