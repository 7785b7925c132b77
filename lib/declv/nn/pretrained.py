"""Loads and versions pretrained models, with a clear error when one won't load."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from torch import nn

from declv.errors import DeclvError
from declv.io.cache import content_key
from declv.io.files import sha256

_COMMIT_DIGITS = 40


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turns a failure to load `name` into a `DeclvError`. Callers pass `use_safetensors=True` to avoid pickles."""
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
    """Silences transformers' progress bar, and its warnings about unused heads."""
    from transformers.utils import logging

    level, hook = logging.get_verbosity(), logging.set_tqdm_hook(lambda bar, a, k: bar(*a, **k | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


def load_weights(kind: Any, name: str, commit: str | None = None) -> Any:
    """Loads `name` with a transformers `Auto` class, in float32. Raises on missing weights, which would be random."""
    with loading(name), _quietly():
        model, report = kind.from_pretrained(
            name, revision=commit, use_safetensors=True, dtype="float32", output_loading_info=True
        )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise DeclvError(f"The model '{name}' is no whole {type(model).__name__}: it lacks {missing[0]}. Use another.")
    return model


def revision(name: str) -> str:
    """Returns a model's commit, or the hash of a folder's files, so that cache keys tell its versions apart."""
    if (folder := Path(name)).is_dir():
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        return content_key([(file.relative_to(folder).as_posix(), sha256(file)) for file in files])
    with loading(name):
        return Path(hf_hub_download(name, "config.json")).parent.name


def pinned(name: str, wanted: str) -> str | None:
    """Returns the commit to load for the revision `wanted`, or None for a folder, which must be unchanged."""
    if len(wanted) == _COMMIT_DIGITS:
        return wanted
    if not Path(name).is_dir() or revision(name) != wanted:
        raise DeclvError(
            f"The model was trained on the encoder in '{name}', which is gone or has changed. "
            "Put it back, or train again."
        )
    return None


def stored_as(module: nn.Module, names: dict[str, str]) -> None:
    """Renames submodules in the state dict on save and load. `names` maps each to its name in the file format."""

    def rename(state: dict[str, Any], prefix: str, pairs: Iterable[tuple[str, str]]) -> None:
        for old, new in pairs:
            for key in [key for key in state if key.startswith(f"{prefix}{old}.")]:
                state[prefix + new + key.removeprefix(prefix + old)] = state.pop(key)

    back = [(stored, own) for own, stored in names.items()]
    module.register_state_dict_post_hook(lambda _, state, prefix, __: rename(state, prefix, names.items()))
    module.register_load_state_dict_pre_hook(lambda _, state, prefix, *__: rename(state, prefix, back))
