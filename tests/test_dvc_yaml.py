import ast
from pathlib import Path

import pytest

from builders import ROOT
from declv.config import Params
from declv.params_file import read_yaml

STAGES = {name: stage.get("do", stage) for name, stage in read_yaml(ROOT / "dvc.yaml")["stages"].items()}


def imported(file, found):
    found.add(file.as_posix())
    for node in ast.walk(ast.parse((ROOT / file).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = Path("lib" if node.module.startswith("declv") else "", *node.module.split("."))
            for module in (base.with_suffix(".py"), *(base / f"{name.name}.py" for name in node.names)):
                if (ROOT / module).is_file() and module.as_posix() not in found:
                    imported(module, found)
    return found


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_lists_exactly_the_code_that_it_imports(name):
    assert {dep for dep in STAGES[name]["deps"] if dep.endswith(".py")} == imported(Path(f"stages/{name}.py"), set())


def test_every_params_section_belongs_to_a_stage():
    listed = {param.split(".")[0] for stage in STAGES.values() for param in stage["params"]}
    assert listed | {"zero_shot"} == set(Params.model_fields)
