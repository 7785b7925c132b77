"""`declv preset`."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from declv.cli.main import PRESETS
from declv.config import Params, parse_params, read_yaml
from declv.files import atomic_file


def load_preset(name: str) -> Params:
    """A preset's file holds only what differs from the defaults."""
    return parse_params(read_yaml(PRESETS / f"{name}.yaml"), f"preset {name}")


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


def run(name: str) -> None:
    write_params(Path("params.yaml"), load_preset(name))
    print(f"params.yaml now holds the {name} preset. `dvc repro` runs it.")
