"""What prediction takes: a text, perhaps with its events, and batches of such texts."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from declv.errors import DeclvError, choices
from declv.events.data.document import Document, Event, Span
from declv.events.data.jsonl import PartialRecord, to_document
from declv.events.data.sentences import split_sentences
from declv.events.general.windows import batches
from declv.io.files import MAX_LINE
from declv.io.records import validated


def count_words(text: str) -> int:
    """Between spaces."""
    return sum(1 for _ in re.finditer(r"\S+", text))


@dataclass(frozen=True)
class Columns:
    """Where a table has its texts and their ids, in lower case."""

    text: str = "text"
    id: str | None = None
    """None takes `id`, if the table has it."""

    def places(self, names: list[str], table: str) -> tuple[int, int | None]:
        identity = self.id or "id"
        for column, flag in ((self.text, "--text-column"), (identity, "--id-column")):
            if names.count(column) > 1:
                raise DeclvError(f"{table} has two columns named '{column}'. Rename one.")
            if column not in names and column in (self.text, self.id):
                raise DeclvError(f"{table} has no column '{column}'. Name another in {flag}. {choices(column, names)}")
        return names.index(self.text), names.index(identity) if identity in names else None


@dataclass(frozen=True)
class Text:
    id: str
    text: str
    events: tuple[Event, ...] | None = None
    """None if they are to be found."""
    sentences: tuple[Span, ...] | None = None

    def __post_init__(self) -> None:
        if len(self.text) > MAX_LINE:
            raise DeclvError(f"the text is longer than the limit of {MAX_LINE:,} characters. Split it.")

    @classmethod
    def of(cls, values: Mapping[str, Any], default_id: str) -> "Text":
        """From an object of JSONL. Its links are passed over."""
        record = validated(PartialRecord, values)
        name, text = record.id or default_id, record.text or ""
        if record.events is None and record.sentences is None:
            return cls(name, text)
        document = to_document(name, text, record.events or [], record.sentences)
        sentences = None if record.sentences is None else document.sentences
        return cls(name, text, None if record.events is None else document.events, sentences)

    def document(self) -> Document:
        sentences = split_sentences(self.text, self.events or ()) if self.sentences is None else self.sentences
        return Document(self.id, self.text, sentences, self.events or ())


def text_batches(texts: Iterable[Text]) -> Iterator[list[Text]]:
    return batches(texts, lambda text: len(text.text))
