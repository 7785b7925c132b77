"""What holds for a user's dialogue in every format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from unicodedata import normalize

from declv.dialogue.turns import MAX_TURN_CHARACTERS, MAX_TURNS, Dialogue, Turn
from declv.errors import DeclvError

_MAX_NAME = 200


@contextmanager
def at_line(name: str, number: int) -> Iterator[None]:
    try:
        yield
    except DeclvError as error:
        raise DeclvError(f"{name}, line {number}: {error}") from None


def check_length(turns: int, fix: str = "Split it.") -> None:
    if turns > MAX_TURNS:
        raise DeclvError(f"the dialogue is longer than the limit of {MAX_TURNS} turns. {fix}")


def clean_turn(text: str, speaker: str, causes: tuple[int, ...] | None = None) -> Turn:
    text, speaker = " ".join(text.split()), " ".join(speaker.split())
    if not text:
        raise DeclvError("the turn has no text. Add it, or remove the turn.")
    if len(text) > MAX_TURN_CHARACTERS:
        raise DeclvError(f"the turn is longer than the limit of {MAX_TURN_CHARACTERS:,} characters. Split it.")
    if len(speaker) > _MAX_NAME:
        raise DeclvError(f"the speaker's name is longer than the limit of {_MAX_NAME} characters. Shorten it.")
    return Turn(normalize("NFC", text), normalize("NFKC", speaker), causes=causes)


def make_dialogue(name: str, turns: list[Turn]) -> Dialogue:
    """Names that differ only in case or a final full stop are one speaker, spelled as at first."""
    spelling: dict[str, str] = {}
    speakers = [spelling.setdefault(turn.speaker.casefold().rstrip("."), turn.speaker) for turn in turns]
    return Dialogue(name, tuple(replace(turn, speaker=one) for turn, one in zip(turns, speakers, strict=True)))
