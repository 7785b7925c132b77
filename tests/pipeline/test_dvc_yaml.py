import ast
from pathlib import Path

import pytest

from builders import ROOT
from declv.params.file import read_yaml
from declv.params.schema import Params

STAGES = {name: stage.get("do", stage) for name, stage in read_yaml(ROOT / "dvc.yaml")["stages"].items()}
PACKAGE = Path("lib/declv")
NO_RESULT = {"io", "params", "errors.py"}
LAYERS = [NO_RESULT | {"metrics.py"}, {"nn", "llm", "consistency"}, {"events", "dialogue", "video"}, {"cli"}]


def imports(file):
    """The package's modules that `file` imports, also inside its functions."""
    for node in ast.walk(ast.parse((ROOT / file).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("declv"):
            base = Path("lib", *node.module.split("."))
            for name in node.names:
                options = (base / f"{name.name}.py", base.with_suffix(".py"), base / "__init__.py")
                yield next(module for module in options if (ROOT / module).is_file())


def reached(file, found):
    for module in set(imports(file)) - found:
        found.add(module)
        reached(module, found)
    return found


def part_of(module):
    return module.relative_to(PACKAGE).parts[0]


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_its_module_and_the_folders_that_it_imports(name):
    modules = [m for m in reached(Path(f"stages/{name}.py"), set()) if part_of(m) not in NO_RESULT]
    folders = {Path(*m.parts[: 4 if part_of(m) == "events" else 3]).as_posix() for m in modules}
    code = {dep for dep in STAGES[name]["deps"] if dep.startswith(("lib/", "stages/")) and "_model" not in dep}
    assert code == {f"stages/{name}.py", *folders}


def test_imports_point_one_way_and_no_task_imports_another():
    layer = {part: number for number, parts in enumerate(LAYERS) for part in parts}
    files = [
        file.relative_to(ROOT) for file in (ROOT / PACKAGE).rglob("*.py") if file != ROOT / PACKAGE / "__init__.py"
    ]
    wrong = [
        (file, module)
        for file in files
        for module in imports(file)
        if (own := part_of(file)) != (other := part_of(module))
        and (layer[other] > layer[own] or {own, other} <= LAYERS[2])
    ]
    assert wrong == []


def test_every_module_can_be_imported_on_windows():
    trees = (ast.parse(file.read_bytes()) for file in (ROOT / PACKAGE).rglob("*.py"))
    nodes = [node for tree in trees for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {getattr(node, "module", name.name) for node in nodes for name in node.names}
    assert "sqlite3" in names and names.isdisjoint({"resource", "fcntl", "pwd", "grp", "termios", "pty"})


def test_every_params_section_belongs_to_a_stage():
    listed = {param.split(".")[0] for stage in STAGES.values() for param in stage.get("params", ())}
    assert listed | {"zero_shot"} == set(Params.model_fields)
