"""`declv stage`. With it, a project holds none of declv's code, and so keeps working after an upgrade."""

import runpy
import sys

from declv.errors import DeclvError, choices
from declv.params_file import read_yaml
from declv.template import TEMPLATE


def run(name: str, item: str | None) -> None:
    stages = read_yaml(TEMPLATE / "dvc.yaml")["stages"]
    if name not in stages:
        raise DeclvError(f"There is no stage '{name}'. {choices(name, stages)}")
    if ("foreach" in stages[name]) != (item is not None):
        raise DeclvError(f"The stage {name} takes {'no' if item else 'one'} further argument. `dvc repro` runs it.")
    sys.path.insert(0, str(TEMPLATE))
    sys.argv = [name, item] if item else [name]
    runpy.run_module(f"stages.{name}", run_name="__main__", alter_sys=True)
