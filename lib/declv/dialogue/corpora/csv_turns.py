"""Dialogues from a CSV file with a row a turn."""

import re
from collections.abc import Iterator

from declv.dialogue.corpora.limits import at_line, check_length, clean_turn, make_dialogue
from declv.dialogue.turns import Dialogue, Turn
from declv.errors import DeclvError
from declv.extraction.csv_texts import read_rows

_TEXT = ("text", "utterance")
_SPEAKER = ("speaker",)
_DIALOGUE = ("dialogue", "dialogueid", "dialog", "dialogid", "conversation", "conversationid")


def _place(names: list[str], spellings: tuple[str, ...], table: str) -> int | None:
    places = [place for place, name in enumerate(names) if re.sub(r"[\s_-]", "", name) in spellings]
    if len(places) > 1:
        first, second = (names[place] for place in places[:2])
        raise DeclvError(f"{table} has two columns for the {spellings[0]}, '{first}' and '{second}'. Rename one.")
    return places[0] if places else None


def read_csv(lines: Iterator[str], name: str) -> Iterator[Dialogue]:
    """An empty dialogue cell means the same as the one above, as merged cells are saved."""
    rows = read_rows(
        lines,
        name,
        _TEXT,
        "Call the column with the turns 'text' or 'utterance'.",
        lambda names: [_place(names, spellings, name) for spellings in (_TEXT, _SPEAKER, _DIALOGUE)],
    )
    current, finished = f"{name}:1", set()
    turns: list[Turn] = []
    for line, (text, speaker, cell) in rows:
        if (identity := cell.strip() or current) != current and turns:
            yield make_dialogue(current, turns)
            finished.add(current)
            turns = []
        current = identity
        with at_line(name, line):
            if current in finished:
                raise DeclvError(f"dialogue '{current:.60}' goes on after another one. Sort the rows by dialogue.")
            check_length(len(turns) + 1, "Tell dialogues apart in a column 'dialogue'.")
            turns.append(clean_turn(text, speaker))
    if turns:
        yield make_dialogue(current, turns)
