"""Opens the folder of a model that declv trained."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from declv.errors import DeclvError
from declv.io.files import read_json

_USES = {"event": "`declv predict` takes it.", "dialogue": "`declv dialogue` takes it."}


@contextmanager
def opened(folder: Path, kind: str, latest_format: int) -> Iterator[dict[str, Any]]:
    """Yields the content of a model folder's `declv.json`. A failure to load in the block becomes a `DeclvError`."""
    notes = read_json(folder / "declv.json")
    try:
        if (found := notes.get("kind", "event")) != kind:
            found = "event" if found == "general" else found
            raise DeclvError(f"The model in {folder} is for {found}s, not {kind}s. {_USES.get(found, '')}".strip())
        if (version := notes["format"]) > latest_format:
            raise DeclvError(f"{folder} has format {version}, but this declv reads {latest_format}. Upgrade declv.")
        yield notes
    except (DeclvError, ImportError):
        raise
    # The libraries that read weights and tokenizers share no narrower type.
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise DeclvError(f"The files in {folder} don't make one model ({cause}). Copy it again, whole.") from None
