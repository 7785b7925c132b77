"""`declv dialogue`."""

import os
import sys
from itertools import chain
from pathlib import Path

from declv.cli.output import choose_format, destination
from declv.dialogue.corpora.inputs import read_dialogues
from declv.errors import DeclvError
from declv.extraction.inputs import STANDARD_INPUT, list_files
from declv.extraction.settings import Settings


def run(
    files: list[Path],
    output: Path | None,
    format: str | None,
    input_format: str | None,
    encoding: str,
    model: Path,
    threshold: float | None,
    device: str,
    precision: str,
) -> None:
    kind, settings = choose_format(format, output), Settings.of(model, threshold, None, device, precision)
    if kind == "html":
        raise DeclvError("The page shows events, not dialogues. Write jsonl, csv, parquet or graphml.")
    if not files and sys.stdin.isatty():
        raise DeclvError("Name a file or a folder, or pipe in a transcript with one turn a line.")
    paths = list_files(files or [STANDARD_INPUT], output)
    dialogues = (dialogue for path in paths for dialogue in read_dialogues(path, input_format, encoding))
    # The first dialogue is checked before the model loads.
    dialogues_again = chain([first] if (first := next(dialogues, None)) else [], dialogues)

    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_VERBOSITY="error")
    from declv.dialogue.prediction import graphs
    from declv.dialogue.terminal import write_table
    from declv.extraction.exports import WRITERS

    with destination(output) as out:
        (WRITERS | {"table": write_table})[kind](graphs(dialogues_again, settings), out)
