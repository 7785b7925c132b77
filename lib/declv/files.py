"""Reading users' text files, and writing outputs so that a failure leaves the old ones whole."""

import codecs
import gzip
import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from declv.errors import DeclvError

MAX_LINE = 10_000_000


def numbered_lines(path: Path, encoding: str, setting: str) -> Iterator[tuple[int, str]]:
    """Stream the lines that aren't blank, from a plain or `.gz` file. The param `setting` names the encoding."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise DeclvError(f"{path}, line {number}: longer than the limit of {MAX_LINE:,} characters.")
                if "\0" in line:
                    raise UnicodeError
                # Files joined with `cat` have a byte order mark on later lines too.
                if (line := line.lstrip("\ufeff").rstrip("\n")).strip():
                    yield number, line
    except UnicodeError:
        raise DeclvError(
            f"{path} is not {codecs.lookup(encoding).name} text. "
            f"Save it as UTF-8, or set {setting} to its encoding, such as cp1252 or utf-16."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise DeclvError(f"Can't read {path}: {getattr(error, 'strerror', None) or error}.") from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _beside(path: Path, tag: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{path.name}.{tag}{os.getpid()}.partial")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Give a path to write, which takes the place of `path` if the block succeeds."""
    draft = _beside(path, "")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Give an empty folder, which takes the place of `path`, stale files and all, if the block succeeds."""
    draft, old = _beside(path, ""), _beside(path, "old")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
        if path.exists():
            path.rename(old)
        draft.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return float(f"{value:.6g}") if isinstance(value, float) else value


def write_json(path: Path, value: dict[str, Any], *, exact: bool = False) -> None:
    """Write a result. Floats keep six digits unless `exact`, so that diffs show changes and not noise."""
    with atomic_file(path) as draft:
        text = json.dumps(value if exact else _rounded(value), indent=2, ensure_ascii=False, allow_nan=False)
        draft.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise DeclvError(f"Can't read {path}: {error}. `dvc repro` writes it.") from None
