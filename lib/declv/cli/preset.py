"""`declv preset`."""

from pathlib import Path

from declv.cli.main import PRESETS
from declv.config import Params
from declv.params_file import parse_params, read_yaml, write_params


def load_preset(name: str) -> Params:
    """A preset's file holds only what differs from the defaults."""
    return parse_params(read_yaml(PRESETS / f"{name}.yaml"), f"preset {name}")


def run(name: str) -> None:
    write_params(Path("params.yaml"), load_preset(name))
    print(f"params.yaml now holds the {name} preset. `dvc repro` runs it.")
