"""Dialogue and Turn: the data model of every dialogue task."""

from dataclasses import dataclass
from typing import Literal

MAX_TURNS = 200
MAX_TURN_CHARACTERS = 10_000
NEUTRAL = "neutral"

TaskName = Literal["graph", "causes", "emotions"]
TASK_OF: dict[str, TaskName] = {
    "own": "graph",
    "causalogue": "graph",
    "reccon": "causes",
    "meld": "emotions",
    "emorynlp": "emotions",
    "dailydialog": "emotions",
}


@dataclass(frozen=True)
class Turn:
    text: str
    speaker: str = ""
    """Empty if unknown."""
    emotion: str | None = None
    causes: tuple[int, ...] | None = None
    """The places of the turns that cause it, from 0; None if that isn't labelled.

    For `graph` they are earlier turns. For `causes` they are those of its emotion, and may be any turn, itself too.
    """


@dataclass(frozen=True)
class Dialogue:
    id: str
    turns: tuple[Turn, ...]

    @property
    def opening(self) -> str:
        """The first turn's words, whatever their case, spacing and punctuation."""
        return "".join(filter(str.isalnum, self.turns[0].text.casefold()))
