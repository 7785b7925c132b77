"""A transcript: one turn a line, with or without "Name: " before it, and `---` between dialogues."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from declv.dialogue.corpora.limits import at_line, check_length, clean_turn, make_dialogue
from declv.dialogue.turns import MAX_TURN_CHARACTERS, MAX_TURNS, Dialogue, Turn
from declv.errors import DeclvError

_MAX_CHARACTERS = MAX_TURNS * MAX_TURN_CHARACTERS
_SPLIT = "Put a line of --- between dialogues."
_SEPARATOR = re.compile(r"-{3,}")
_PREFIX = re.compile(
    r"""(?: [\[(]? \d{1,2} (?: :\d\d ){1,2} [\])]? \s+ )?  # a time stamp
    (?P<name> [^\W\d_] [\w\u0300-\u036f.'\u2019-]{0,30} (?: \s+ [\w\u0300-\u036f.'\u2019\#()-]{1,30} ){0,2} )
    \s* (?: \uff1a | : (?= \s | $ | [^\W\d_] ) )  # not the colon of 10:30 or of a URL""",
    re.VERBOSE,
)


class _Line(NamedTuple):
    number: int
    whole: str
    speaker: str
    """Empty if the line has no prefix."""
    text: str


def _split(number: int, line: str) -> _Line:
    prefix = _PREFIX.match(line)
    if not prefix or any(word[0].islower() for word in prefix["name"].split()[1:]):
        return _Line(number, line, "", line)
    return _Line(number, line, prefix["name"], line[prefix.end() :].strip())


def _gather(numbered: Iterable[tuple[int, str]], name: str) -> list[_Line]:
    lines, size = [], 0
    for number, line in numbered:
        lines.append(_split(number, line))
        if (size := size + len(lines[-1].text) + 1) > _MAX_CHARACTERS + MAX_TURNS:
            raise DeclvError(
                f"{name}, line {number}: the dialogue is longer than the limit of {MAX_TURNS} turns "
                f"of {MAX_TURN_CHARACTERS:,} characters. {_SPLIT}"
            )
    return lines


def _turns(lines: list[_Line], name: str) -> list[Turn]:
    named = [line for line in lines if line.speaker]
    spoken: list[list[_Line]] = []
    if lines[0].speaker:
        for line in lines:
            if line.speaker:
                spoken.append([])
            spoken[-1].append(line)
    elif len(named) > 1:
        raise DeclvError(
            f"{name}, line {lines[0].number}: the dialogue starts without a speaker, but line {named[0].number} has "
            f"one ('{named[0].speaker}'). Remove the line if it is a title, or start each turn with \"Name: \"."
        )
    else:
        # One "Warning: ..." among bare lines names nobody.
        spoken = [[line._replace(speaker="", text=line.whole)] for line in lines[: MAX_TURNS + 1]]
    turns: list[Turn] = []
    for parts in spoken:
        with at_line(name, parts[0].number):
            check_length(len(turns) + 1, _SPLIT)
            turns.append(clean_turn(" ".join(part.text for part in parts), parts[0].speaker))
    return turns


def read_transcript(lines: Iterable[str], name: str) -> Iterator[Dialogue]:
    filled = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())
    blocks = (block for apart, block in groupby(filled, lambda item: bool(_SEPARATOR.fullmatch(item[1]))) if not apart)
    for count, block in enumerate(blocks, 1):
        yield make_dialogue(f"{name}:{count}", _turns(_gather(block, name), name))
