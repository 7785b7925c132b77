"""What every use of a pretrained model shares: its identity, and a clear error when it won't load."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError

from declv.cache import content_key
from declv.errors import DeclvError
from declv.files import sha256

_COMMIT_DIGITS = 40


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Wrap a call that loads `name`. Callers pass `use_safetensors=True`, so that nothing is unpickled."""
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise DeclvError(
            f"Can't load the model '{name}': {cause} "
            "Give the name of a model on the Hugging Face hub, or a folder, with safetensors weights."
        ) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Transformers would draw a bar, and list the heads that aren't needed as if they were faults."""
    from transformers.utils import logging

    level, hook = logging.get_verbosity(), logging.set_tqdm_hook(lambda bar, a, k: bar(*a, **k | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


def load_weights(kind: Any, name: str, commit: str | None = None) -> Any:
    """Load with one of transformers' `Auto` classes, in float32. Weights that `name` lacks would be left random."""
    with loading(name), _quietly():
        model, report = kind.from_pretrained(
            name, revision=commit, use_safetensors=True, dtype="float32", output_loading_info=True
        )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise DeclvError(f"The model '{name}' is no whole {type(model).__name__}: it lacks {missing[0]}. Use another.")
    return model


def revision(name: str) -> str:
    """Tell versions of a model apart, so that a cache never answers for another one: its commit, or its files' hash."""
    if (folder := Path(name)).is_dir():
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        return content_key([(file.relative_to(folder).as_posix(), sha256(file)) for file in files])
    with loading(name):
        return Path(hf_hub_download(name, "config.json")).parent.name


def pinned(name: str, wanted: str) -> str | None:
    """The commit at which `name` has the revision `wanted`. A folder has no commits, so it must not have changed."""
    if len(wanted) == _COMMIT_DIGITS:
        return wanted
    if not Path(name).is_dir() or revision(name) != wanted:
        raise DeclvError(
            f"The model was trained on the encoder in '{name}', which is gone or has changed. "
            "Put it back, or train again."
        )
    return None
