"""Reading and rewriting `params.yaml`. An unknown key or a bad value is an error that names it."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from declv.config import Params
from declv.errors import DeclvError, choices
from declv.files import atomic_file


def _explain(error: Any) -> str:
    place = [str(part) for part in error["loc"]]
    name = ".".join(place)
    if error["type"] == "extra_forbidden":
        section: Any = Params
        for part in place[:-1]:
            section = section.model_fields[part].annotation
        return f"unknown param '{name}'. {choices(place[-1], section.model_fields)}"
    cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    if error["type"] == "model_type":
        cause = "should be a section of `name: value` lines"
    if not name:
        return f"{cause}."
    # A key pasted into one of these by mistake must not reach a log.
    if name in ("llm.key_variable", "llm.base_url"):
        wanted = "the name of an environment variable" if "key" in name else "an http(s) address with no key in it"
        return f"{name} should be {wanted}."
    return f"{name} is {error['input']!r}, but {cause}."


def parse_params(values: Any, source: str = "params") -> Params:
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        raise DeclvError(f"{source}: {_explain(error.errors()[0])}") from None


def read_yaml(path: Path) -> Any:
    """Read as YAML 1.2, like DVC: in YAML 1.1, `1e-5` is a string."""
    try:
        return YAML(typ="safe", pure=True).load(path.read_bytes())
    except OSError as error:
        raise DeclvError(f"Can't read {path}: {error.strerror}. Run this in the project's folder.") from None
    except YAMLError as error:
        raise DeclvError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def load_params(path: Path) -> Params:
    return parse_params(read_yaml(path), str(path))


def _assign(old: Any, new: dict[str, Any]) -> None:
    """Change values in place, since ruamel keeps comments and list styles on the containers."""
    for key in old.keys() - new.keys():
        del old[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _assign(old[key], value)
        elif isinstance(value, list) and isinstance(old.get(key), list):
            old[key][:] = value
        elif key not in old or old[key] != value or isinstance(old[key], bool) != isinstance(value, bool):
            old[key] = value


def write_params(path: Path, params: Params) -> None:
    yaml = YAML()
    yaml.width = 120
    yaml.representer.add_representer(type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null"))
    document = yaml.load(path.read_bytes()) if isinstance(read_yaml(path), dict) else {}
    _assign(document, params.model_dump())
    with atomic_file(path) as draft:
        yaml.dump(document, draft)
