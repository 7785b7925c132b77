"""`declv predict`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from declv.errors import DeclvError
from declv.extraction.inputs import STANDARD_INPUT, Reader, list_files
from declv.extraction.settings import Settings
from declv.extraction.texts import Columns, Text
from declv.files import atomic_file

_ENDINGS = {
    ".txt": "table",
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".parquet": "parquet",
    ".graphml": "graphml",
    ".html": "html",
}
_CHECKED_CHARACTERS = 20_000_000


def _format(given: str | None, output: Path | None) -> str:
    if output and output.is_dir():
        raise DeclvError(f"{output} is a folder. Name a file in --output.")
    if not (kind := given or (_ENDINGS.get(output.suffix.lower()) if output else "table")):
        raise DeclvError(f"The name {output} tells no format. End it in {', '.join(_ENDINGS)}, or pass --format.")
    if kind in ("parquet", "html") and not output and sys.stdout.isatty():
        raise DeclvError(f"A terminal can't show {kind}. Name a file in --output.")
    return kind


def _check_start(reader: Reader, files: list[Path]) -> None:
    """Read ahead, so that most faults are named before the model loads. A pipe can be read only once."""
    texts = (text for file in files if file != STANDARD_INPUT and file.is_file() for text in reader.read(file))
    for size in accumulate(len(text.text) + 100 for text in texts):
        if size > _CHECKED_CHARACTERS:
            break


@contextmanager
def _destination(output: Path | None) -> Iterator[BinaryIO]:
    if output is None:
        yield sys.stdout.buffer
        sys.stdout.flush()
    elif output.exists() and not output.is_file():
        with output.open("wb") as pipe:
            yield pipe
    else:
        with atomic_file(output.resolve()) as draft, draft.open("wb") as file:
            yield file


def _write(texts: Iterator[Text], settings: Settings, kind: str, workers: int | None, out: BinaryIO) -> None:
    from declv.extraction import exports, terminal

    writers = {
        "table": terminal.write_table,
        "jsonl": exports.write_jsonl,
        "csv": exports.write_csv,
        "parquet": exports.write_parquet,
        "graphml": exports.write_graphml,
    }
    if workers:
        from declv.extraction.cluster import graphs_on_ray

        return writers[kind](graphs_on_ray(texts, settings, workers), out)

    from declv.extraction.extractor import Extractor
    from declv.extraction.viewer.page import write_page

    extractor = Extractor.load(settings)
    return write_page(extractor, texts, out) if kind == "html" else writers[kind](extractor.graphs(texts), out)


def run(
    files: list[Path],
    output: Path | None,
    format: str | None,
    input_format: str | None,
    encoding: str,
    text_column: str,
    id_column: str | None,
    model: Path | None,
    threshold: float | None,
    window: int | None,
    device: str,
    precision: str,
    workers: int | None,
) -> None:
    kind, settings = _format(format, output), Settings.of(model, threshold, window, device, precision)
    if workers and kind == "html":
        raise DeclvError("The page is made in one process. Leave --workers out, or choose another format.")
    if not files and sys.stdin.isatty():
        raise DeclvError('Name a file or a folder, or give text: echo "The storm cut power." | declv predict -')
    reader = Reader(
        input_format, encoding, Columns(text_column.strip().lower(), id_column and id_column.strip().lower())
    )
    files = list_files(files or [STANDARD_INPUT], output)
    _check_start(reader, files)
    texts = chain.from_iterable(map(reader.read, files))
    # The first text of a pipe is checked before the model loads too.
    texts = chain([first] if (first := next(texts, None)) else [], texts)

    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_VERBOSITY="error")
    # Python's default would end the process at once, and leave the draft behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # At a terminal, the results themselves show the progress.
    hidden = not sys.stderr.isatty() or (output is None and sys.stdout.isatty())
    with _destination(output) as out:
        _write(iter(tqdm(texts, "Reading", unit=" texts", delay=2, disable=hidden)), settings, kind, workers, out)
