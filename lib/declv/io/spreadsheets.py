"""Reads the rows of a CSV file as spreadsheets save it, detecting its header and separator."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from declv.errors import DeclvError, choices
from declv.io.files import MAX_LINE

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\0"
"""A separator that no text holds."""
_TITLE_LINES = 20


def _names(line: str, separator: str) -> list[str]:
    return [cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _width(cells: list[str]) -> int:
    return max((place for place, cell in enumerate(cells, 1) if cell), default=0)


def _is_data(number: int, cells: list[str], rows: list[tuple[int, str, list[str]]], wanted: Sequence[str]) -> bool:
    """Whether a line that holds a column's name is only a row: it holds a sentence, or follows a line as wide."""
    if "id" in cells or (number > 1 and all(line != number - 1 for line, _, _ in rows)):
        return False
    if any(cell not in wanted and cell.endswith(".") and cell.count(" ") > 2 for cell in cells):
        return True
    above = [names for line, _, names in rows if line == number - 1 and any(names)]
    own = [names for line, _, names in rows if line == number]
    if any(1 < _width(names) == _width(below) for names, below in zip(above, own, strict=False)):
        return True
    if _width(cells) == 1 and len(cells) == 1:
        return any(" " not in names[0] and "=" not in names[0] for names in above[:1])
    return any(_width(names) >= _width(cells) for names in above)


def _joins_rows(lines: list[str], separator: str, cells: int) -> bool:
    """Whether the lines of one record would each do as a row. Then two stray quotes may have joined them."""
    rows = [line.split(separator) for line in lines if line.strip()]
    if len(rows) < 2 or separator == _ONE_COLUMN:
        return False
    if separator == "\t":
        return all(len(row) == cells for row in rows)
    # Prose puts a space after its commas, and has one before its first.
    return all(len(row) >= cells and re.fullmatch(r'[^\s"]+', row[0]) and row[1][:1].strip() for row in rows)


def _header(head: list[str], name: str, wanted: Sequence[str], fix: str) -> tuple[int, str, list[str]]:
    """Finds the header, the first line with a `wanted` column. Returns its number, separator and column names."""
    rows = [(n, s, _names(line, s)) for n, line in enumerate(head, 1) if line.strip() for s in _SEPARATORS]
    for number, separator, names in rows:
        if any(column in names for column in wanted) and not _is_data(number, names, rows, wanted):
            return number, separator if len(names) > 1 else _ONE_COLUMN, names
    if not rows:
        raise DeclvError(f"{name} is empty. It needs a header with the column '{wanted[0]}'.")
    first = [names for number, _, names in rows if number == rows[0][0]]
    hint = choices(wanted[0], [cell[:40] for cell in max(first, key=len)])
    if line := next((number for number, _, names in rows if set(wanted) & set(names)), None):
        hint += f" Line {line} has that word, but looks like a row. If it is the header, put a blank line above it."
    raise DeclvError(f"{name} has no column '{wanted[0]}'. {fix} {hint}")


def has_header(line: str, column: str) -> bool:
    """Whether that first line of an unnamed input is a header with that column among others."""
    rows = (_names(line, separator) for separator in _SEPARATORS if len(line) < 2000 and f"{separator} " not in line)
    return any(column in names and len(names) > 1 and all(name.count(" ") < 3 for name in names) for names in rows)


def read_rows(
    lines: Iterator[str], name: str, wanted: Sequence[str], fix: str, pick: Callable[[list[str]], Sequence[int | None]]
) -> Iterator[tuple[int, list[str]]]:
    """Yields each row's line number and its cells in the columns that `pick` chooses from the header ("" for None).

    The header has one of the `wanted` names; `fix` is the advice if there is none. Lines above it, empty rows and
    repeats of it are passed over.
    """
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    head = list(islice(lines, _TITLE_LINES))
    above, separator, names = _header(head, name, wanted, fix)
    places = pick(names)
    last = max(place or 0 for place in places)
    # `a, "b, c"` is typed by hand. Elsewhere, a cell's first spaces are part of its text.
    spaced = f"{separator} " in head[above - 1]
    record: list[str] = []

    def noted(line: str) -> str:
        record.append(line)
        return line

    reader = csv.reader(
        map(noted, chain(head[above:], lines)), delimiter=separator, strict=True, skipinitialspace=spaced
    )
    line = above + 1
    try:
        for row in reader:
            if _joins_rows(record, separator, len(names)):
                raise csv.Error(f"a quote opens here and closes {len(record) - 1} line(s) on, and would join rows")
            record.clear()
            if any(cell.strip() for cell in row) and [cell.strip().lower() for cell in row] != names:
                if len(row) <= last or any(cell.strip() for cell in row[len(names) :]):
                    raise csv.Error(f"the row has {len(row)} cells, but the header has {len(names)}")
                yield line, ["" if place is None else row[place] for place in places]
            line = above + reader.line_num + 1
    except csv.Error as error:
        cause = "a quote is never closed" if "end of data" in str(error) else str(error)
        if "expected after" in cause:
            cause = "a cell goes on after its closing quote"
        elif "field limit" in cause:
            cause = f"a cell is longer than the limit of {MAX_LINE:,} characters, or its quote is never closed"
        raise DeclvError(
            f"{name}, line {line}: {cause}. "
            'Put a cell that holds a separator, a line break or a quote in "quotes", and double the quotes inside it.'
        ) from None
