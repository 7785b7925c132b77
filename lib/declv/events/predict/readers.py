"""Reads the texts of a user's files one at a time: plain text, JSONL, CSV and Parquet."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from declv.errors import DeclvError, choices, needs_more
from declv.events.predict.texts import Columns, Text
from declv.io.files import MAX_LINE
from declv.io.inputs import STANDARD_INPUT, format_of, name_of, open_lines
from declv.io.records import parse_object
from declv.io.spreadsheets import read_rows


def read_csv(lines: Iterator[str], name: str, columns: Columns) -> Iterator[Text]:
    fix = "Name the one with the text in --text-column."
    rows = read_rows(lines, name, [columns.text], fix, lambda names: columns.places(names, name))
    for count, (_, (text, identity)) in enumerate(rows, 1):
        yield Text(identity.strip() or f"{name}:{count}", text)


def _plain(lines: Iterator[str], name: str) -> Iterator[Text]:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_LINE:
            raise DeclvError(f"{name} is longer than the limit of {MAX_LINE:,} characters a text. Split it.")
    yield Text(name, "".join(parts))


def _jsonl(lines: Iterator[str], name: str, columns: Columns) -> Iterator[Text]:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for count, (number, line) in enumerate(filled, 1):
        try:
            values = parse_object(line.rstrip("\r\n"))
            for key, flag in ((columns.text, "--text-column"), (columns.id, "--id-column")):
                if key and key not in values:
                    raise DeclvError(f"'{key}' is missing. Add it, or name its key in {flag}. {choices(key, values)}")
            text = Text.of(
                values | {"text": values[columns.text], "id": values.get(columns.id or "id")}, f"{name}:{count}"
            )
        except DeclvError as error:
            raise DeclvError(f"{name}, line {number}: {error}") from None
        yield text


@dataclass(frozen=True)
class Reader:
    format: str | None
    """Without one, a file's ending tells it. Other input is JSONL if it starts like that, and else plain text."""
    encoding: str
    columns: Columns

    def read(self, path: Path) -> Iterator[Text]:
        name, kind = name_of(path), self.format or format_of(path)
        if kind == "parquet":
            if path == STANDARD_INPUT:
                raise DeclvError("Parquet can't be read from standard input. Name the file.")
            with needs_more("Parquet", "pip install pyarrow"):
                from declv.events.predict.parquet import read_parquet

            yield from read_parquet(path, name, self.columns)
            return
        with open_lines(path, self.encoding) as (lines, likely):
            if kind == "csv":
                yield from read_csv(lines, name, self.columns)
            elif (kind or likely) == "jsonl":
                yield from _jsonl(lines, name, self.columns)
            else:
                yield from _plain(lines, name)
