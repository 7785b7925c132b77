"""A user's corpus: one JSON document a line."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from declv.corpora.sentences import split_sentences
from declv.document import Document, Event, Link
from declv.errors import DeclvError
from declv.files import numbered_lines


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    return value


_Offset = Annotated[int, BeforeValidator(_not_boolean)]
_Id = Annotated[str, Field(min_length=1)]


class _Record(BaseModel):
    """Other keys are the user's own metadata, and are passed over."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_min_length=0)


class _Event(_Record):
    id: _Id
    start: _Offset
    end: _Offset
    chain: str | None = None
    text: str | None = None


class _Link(_Record):
    cause: _Id
    effect: _Id
    directed: bool = True


class _Document(_Record):
    id: _Id
    text: str
    events: list[_Event]
    links: list[_Link]
    topic: str | None = None
    sentences: list[tuple[_Offset, _Offset]] | None = None


def _lower_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in items:
        if (name := key.strip().lower()) in record:
            raise DeclvError(f"the key '{name}' stands twice in one object. Remove one.")
        record[name] = value
    return record


def _parse(line: str) -> Document:
    try:
        values = json.loads(line, object_pairs_hook=_lower_keys)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large a value"
        raise DeclvError(f"not valid JSON ({cause}). Each line should hold one whole document.") from None
    if not isinstance(values, dict):
        raise DeclvError("not a JSON object. Write one document a line, with no list around them.")
    try:
        record = _Document.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
        if fault["type"] == "missing":
            empty = " Write [] if there are none." if place in ("events", "links") else " Add it."
            raise DeclvError(f"'{place}' is missing.{empty}") from None
        cause = "should be a JSON object" if fault["type"] == "model_type" else fault["msg"]
        cause = cause.removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
        raise DeclvError(f"'{place}' is {fault['input']!r:.60}, but {cause}.") from None

    events = tuple(Event(e.id, e.start, e.end, e.chain or None) for e in record.events)
    sentences = split_sentences(record.text, events) if record.sentences is None else tuple(record.sentences)
    links = tuple(Link(link.cause, link.effect, link.directed) for link in record.links)
    document = Document(record.id, record.text, sentences, events, links, record.topic)
    for event in record.events:
        if event.text is not None and event.text != (found := record.text[event.start : event.end]):
            raise DeclvError(
                f"event '{event.id}' says {event.text!r}, but its offsets point at {found!r}. "
                "Offsets count characters, not bytes, end exclusive."
            )
    return document


def read_jsonl(path: Path, encoding: str = "utf-8") -> list[Document]:
    documents = []
    line_of: dict[str, int] = {}
    for number, line in numbered_lines(path, encoding, "corpus.encoding"):
        try:
            document = _parse(line)
        except DeclvError as error:
            raise DeclvError(f"{path}, line {number}: {error}") from None
        if line_of.setdefault(document.id, number) != number:
            raise DeclvError(
                f"{path}, line {number}: the id '{document.id}' is also on line {line_of[document.id]}. "
                "Give each document its own."
            )
        documents.append(document)
    if not documents:
        raise DeclvError(f"{path} holds no documents. Write one JSON document a line.")
    return documents
