"""`declv stage`. With it, a project holds none of declv's code, and so keeps working after an upgrade."""

import runpy
import sys

from declv.errors import DeclvError, choices
from declv.params_file import read_yaml
from declv.template import TEMPLATE


def run(name: str, items: list[str]) -> None:
    stages = read_yaml(TEMPLATE / "dvc.yaml")["stages"]
    if name not in stages:
        raise DeclvError(f"There is no stage '{name}'. {choices(name, stages)}")
    if len(items) != (wanted := stages[name].get("do", stages[name])["cmd"].count("${item")):
        count = ("no further argument", "one further argument", "two further arguments")[wanted]
        raise DeclvError(f"The stage {name} takes {count}. `dvc repro` runs it.")
    sys.path.insert(0, str(TEMPLATE))
    sys.argv = [name, *items]
    runpy.run_module(f"stages.{name}", run_name="__main__", alter_sys=True)
