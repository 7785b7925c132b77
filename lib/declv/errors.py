"""The one error that users see, and the wording shared by messages."""

import difflib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """With nothing that a terminal would obey, but for line breaks and tabs."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def notice(message: str) -> None:
    print(printable(message), file=sys.stderr)


class DeclvError(Exception):
    """Bad input or a failed outside resource. The message gives the place, the cause and the fix."""


class Faults(DeclvError):
    """All that is wrong with one input. Its message is the first."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__(faults)
        self.faults = faults

    def __str__(self) -> str:
        return self.faults[0]


def install_line(extra: str = "") -> str:
    """The command that installs the whole of declv, from where this copy came."""
    from importlib.metadata import distributions

    found = (one.read_text("direct_url.json") for name in ("declv-slim", "declv") for one in distributions(name=name))
    origin, name = json.loads(next(filter(None, found), "{}")), f"declv[{extra}]" if extra else "declv"
    if git := origin.get("vcs_info"):
        # Older versions of pip refuse a git address with no host.
        return f'pip install "{name} @ git+{origin["url"].replace("file:///", "file://localhost/")}@{git["commit_id"]}"'
    if "dir_info" in origin:
        return f'pip install "{name} @ {origin["url"].removesuffix("/slim")}"'
    return f'pip install ".{name.removeprefix("declv")}"  # in a clone of declv'


@contextmanager
def needs_more(what: str, line: str | None = None) -> Iterator[None]:
    """Turns the import of a library that the slim distribution leaves out into a message."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := (error.name or "declv").partition(".")[0]) in ("declv", "stages"):
            raise
        raise DeclvError(f"{what} needs {library}, which is not installed. Run: {line or install_line()}") from None


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Around a command or a stage: what the user can fix gives one line and no traceback."""
    try:
        yield
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (DeclvError, OSError) as error:
        sys.exit(printable(f"error: {error}"))
    except KeyboardInterrupt:
        sys.exit(130)


def choices(wrong: str, valid: Iterable[str]) -> str:
    """Name the likely meaning of `wrong`, and the valid values."""
    valid = list(valid)
    close = difflib.get_close_matches(wrong, valid, n=1)
    guess = f"Did you mean '{close[0]}'? " if close else ""
    return f"{guess}Valid: {', '.join(valid[:30])}{', ...' if len(valid) > 30 else ''}."
