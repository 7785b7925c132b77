"""A user's dialogues, one JSON object a line: a labelled corpus, or input to prediction."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from declv.corpora.records import Record, Whole, parse_object, validated
from declv.dialogue.corpora.limits import at_line, check_length, clean_turn, make_dialogue
from declv.dialogue.turns import Dialogue, Turn
from declv.errors import DeclvError
from declv.files import lines_of, open_text


class _Dialogue(Record):
    id: str | None = None
    turns: list[Any]


class _Turn(Record):
    text: str
    speaker: str | None = None


class _Labels(Record):
    causes: list[Whole] | None = None


def _causes(values: dict[str, Any], number: int) -> tuple[int, ...]:
    causes = validated(_Labels, values).causes
    if causes is None and number > 1:
        raise DeclvError("'causes' is missing. List the earlier turns that cause it, or write [] if there are none.")
    for cause in causes or ():
        if not 1 <= cause < number:
            raise DeclvError(f"'causes' holds {cause!s:.20}, which is not an earlier turn. Turns are numbered from 1.")
    return tuple(sorted({cause - 1 for cause in causes or ()}))


def _turn(value: Any, number: int, labelled: bool) -> Turn:
    values = {"text": value} if isinstance(value, str) else value
    try:
        if not isinstance(values, dict):
            raise DeclvError(f"it is {value!r:.60}, but should be a string or a JSON object with 'text'.")
        record = validated(_Turn, values)
        return clean_turn(record.text, record.speaker or "", _causes(values, number) if labelled else None)
    except DeclvError as error:
        raise DeclvError(f"turn {number}: {error}") from None


def _dialogue(line: str, default_id: str, labelled: bool) -> Dialogue:
    record = validated(_Dialogue, parse_object(line.rstrip("\r\n"), "dialogue"))
    if not record.turns:
        raise DeclvError("'turns' is empty. Add the turns, or remove the line.")
    check_length(len(record.turns))
    turns = [_turn(value, number, labelled) for number, value in enumerate(record.turns, 1)]
    return make_dialogue((record.id or "").strip() or default_id, turns)


def read_jsonl(lines: Iterable[str], name: str, *, labelled: bool) -> Iterator[Dialogue]:
    """Unless `labelled`, causes are passed over."""
    line_of: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        with at_line(name, number):
            dialogue = _dialogue(line, str(number) if labelled else f"{name}:{number}", labelled)
            if labelled and (first := line_of.setdefault(dialogue.id, number)) != number:
                raise DeclvError(
                    f"the id '{dialogue.id:.60}' is also that of line {first}. Give each dialogue its own."
                )
        yield dialogue


def read_own(path: Path, encoding: str) -> list[Dialogue]:
    with open_text(path, encoding, "dialogue.encoding") as file:
        dialogues = list(read_jsonl(lines_of(file, path), str(path), labelled=True))
    if not dialogues:
        raise DeclvError(f"{path} holds no dialogues. Write one JSON dialogue a line.")
    return dialogues
