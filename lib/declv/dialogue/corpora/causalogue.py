"""Causalogue's small set (Chen et al. 2023, MIT), with its ten folds."""

import json
from pathlib import Path
from typing import Any

from declv.dialogue.corpora.published import Published
from declv.dialogue.turns import Dialogue, Turn
from declv.downloads import Downloader, read_sources

MANIFEST = Path(__file__).with_name("causalogue.tsv")
_FOLDS = 10


def parse_dialogue(record: dict[str, Any]) -> Dialogue:
    """A label's row is the effect and its column the cause. There is no column for the last turn."""
    turns = []
    for place, (number, text) in enumerate(record["clause"].items()):
        causes = tuple(cause for cause, flag in enumerate(record["label"][number].split(",")) if flag == "1")
        turns.append(Turn(text, "AB"[place % 2], causes=causes))
    return Dialogue(str(record["dia_id"]), tuple(turns))


def read_causalogue(downloader: Downloader) -> Published:
    files = downloader.fetch(read_sources(MANIFEST))

    def read(name: str) -> list[Dialogue]:
        return list(map(parse_dialogue, json.loads(files[f"datasets/Causalogue/{name}.json"].read_bytes())))

    dialogues = read("all_data_small")
    # A fold's training file holds just the rest, and so isn't fetched.
    folds = [
        {dialogue.id: "train" for dialogue in dialogues}
        | {dialogue.id: "dev" for dialogue in read(f"all_sample_small/fold{fold}/valid")}
        | {dialogue.id: "test" for dialogue in read(f"all_sample_small/fold{fold}/test")}
        for fold in range(_FOLDS)
    ]
    return Published(dialogues, folds)
