"""What holds for a user's dialogue in every format."""

from dataclasses import replace

from declv.dialogue.turns import MAX_TURN_CHARACTERS, MAX_TURNS, Dialogue, Turn
from declv.errors import DeclvError


def check_length(turns: int, fix: str = "Split it.") -> None:
    if turns > MAX_TURNS:
        raise DeclvError(f"the dialogue is longer than the limit of {MAX_TURNS} turns. {fix}")


def clean_turn(text: str, speaker: str, causes: tuple[int, ...] | None = None) -> Turn:
    if not (text := text.strip()):
        raise DeclvError("the turn has no text. Add it, or remove the turn.")
    if len(text) > MAX_TURN_CHARACTERS:
        raise DeclvError(f"the turn is longer than the limit of {MAX_TURN_CHARACTERS:,} characters. Split it.")
    return Turn(text.replace("\r\n", "\n"), " ".join(speaker.split()), causes=causes)


def make_dialogue(name: str, turns: list[Turn]) -> Dialogue:
    """Names that differ only in case are one speaker, spelled as at first."""
    spelling: dict[str, str] = {}
    return Dialogue(
        name, tuple(replace(t, speaker=spelling.setdefault(t.speaker.casefold(), t.speaker)) for t in turns)
    )
