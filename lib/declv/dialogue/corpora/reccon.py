"""RECCON-DD (Poria et al. 2021): the causes of emotions in dialogues of DailyDialog."""

import json
from pathlib import Path
from typing import Any

from declv.dialogue.corpora.published import Published
from declv.dialogue.turns import NEUTRAL, Dialogue, Turn
from declv.downloads import Downloader, read_sources

MANIFEST = Path(__file__).with_name("reccon.tsv")
_SPLITS = {"train": "train", "dev": "valid", "test": "test"}
_LATENT = "b"
_EMOTIONS = {
    **dict.fromkeys(("happy", "happines", "excited"), "happiness"),
    "sad": "sadness",
    "angry": "anger",
    "surprised": "surprise",
}


def parse_turn(record: dict[str, Any]) -> Turn:
    emotion, causes = _EMOTIONS.get(record["emotion"], record["emotion"]), None
    if emotion != NEUTRAL:
        numbers = set(record["expanded emotion cause evidence"]) - {_LATENT}
        causes = tuple(sorted(number - 1 for number in numbers))
    return Turn(record["utterance"], record["speaker"], emotion, causes)


def read_reccon(downloader: Downloader) -> Published:
    files, parts = downloader.fetch(read_sources(MANIFEST)), {}
    for role, split in _SPLITS.items():
        records = json.loads(files[f"data/original_annotation/dailydialog_{split}.json"].read_bytes())
        parts[role] = [Dialogue(name, tuple(map(parse_turn, turns))) for name, (turns,) in records.items()]
    return Published.of_parts(parts)
