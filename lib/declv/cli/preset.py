"""`declv preset`."""

from pathlib import Path

from declv.cli.main import PRESETS
from declv.config import Params
from declv.params_file import parse_params, read_yaml, write_params


def load_preset(name: str) -> Params:
    """A preset's file holds only what differs from the defaults."""
    return parse_params(read_yaml(PRESETS / f"{name}.yaml"), f"preset {name}")


def run(name: str) -> None:
    write_params(Path("params.yaml"), params := load_preset(name))
    target = " dialogue_evaluate" if params.dialogue.corpora else " video_evaluate" if params.video.corpora else ""
    print(f"params.yaml now holds the {name} preset. `dvc repro{target}` runs it.")
