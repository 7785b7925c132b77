"""The one error that users see, and the wording shared by its messages."""

import difflib
from collections.abc import Iterable


class DeclvError(Exception):
    """Bad input or a failed outside resource. The message gives the place, the cause and the fix."""


def choices(wrong: str, valid: Iterable[str]) -> str:
    """Name the likely meaning of `wrong`, and the valid values."""
    valid = list(valid)
    close = difflib.get_close_matches(wrong, valid, n=1)
    guess = f"Did you mean '{close[0]}'? " if close else ""
    return f"{guess}Valid: {', '.join(valid[:30])}{', ...' if len(valid) > 30 else ''}."
