"""Opening a model's folder, of any kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from declv.errors import DeclvError
from declv.files import read_json
from declv.pretrained import loading

_USES = {"event": "`declv predict` takes it.", "dialogue": "`declv dialogue` takes it."}


@contextmanager
def opened(folder: Path, kind: str, latest_format: int) -> Iterator[dict[str, Any]]:
    """Give the content of `declv.json`. Whatever then fails to load from the folder becomes one message."""
    notes = read_json(folder / "declv.json")
    try:
        if (found := notes.get("kind", "event")) != kind:
            raise DeclvError(f"The model in {folder} is for {found}s, not {kind}s. {_USES.get(found, '')}".strip())
        if (version := notes["format"]) > latest_format:
            raise DeclvError(f"{folder} has format {version}, but this declv reads {latest_format}. Upgrade declv.")
        with loading(str(folder)):
            yield notes
    except (KeyError, TypeError, AttributeError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise DeclvError(f"The files in {folder} don't make one model ({cause}). Copy it again, whole.") from None
