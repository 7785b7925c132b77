"""The dialogues in a user's file or on standard input, read one at a time."""

from collections.abc import Iterator
from pathlib import Path

from declv.dialogue.corpora.csv_turns import read_csv
from declv.dialogue.corpora.jsonl import read_jsonl
from declv.dialogue.corpora.transcript import read_transcript
from declv.dialogue.turns import Dialogue
from declv.errors import DeclvError
from declv.extraction.inputs import format_of, name_of, open_lines


def read_dialogues(path: Path, kind: str | None, encoding: str) -> Iterator[Dialogue]:
    """Without a `kind`, a file's ending tells it. Other input is JSONL if it starts like that, else a transcript."""
    name, kind = name_of(path), kind or format_of(path)
    if kind == "parquet":
        raise DeclvError(f"{name} is a Parquet file. Save its dialogues as .csv or .jsonl.")
    with open_lines(path, encoding) as (lines, likely):
        if kind == "csv":
            dialogues = read_csv(lines, name)
        elif (kind or likely) == "jsonl":
            dialogues = read_jsonl(lines, name, labelled=False)
        else:
            dialogues = read_transcript(lines, name)
        if (first := next(dialogues, None)) is None:
            raise DeclvError(f"{name} holds no dialogue. Give at least one turn.")
        yield first
        yield from dialogues
