"""Real DVC, on tiny models."""

import json
import re
import shutil
import subprocess

import pytest

from builders import ROOT, STAGES, contents, make_project


def sh(folder, command, check=True):
    done = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True, check=False)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout + done.stderr


def ran(output):
    return re.findall(r"^> python -m stages\.(.+)$", output, re.MULTILINE)


@pytest.fixture(scope="module")
def repo(tmp_path_factory, tiny):
    folder = make_project(tmp_path_factory.mktemp("repo"), tiny)
    for name in ("lib", "stages"):
        shutil.copytree(ROOT / name, folder / name)
    for command in (
        "git init -b main",
        "git config user.name test",
        "git config user.email test@localhost",
        "dvc init",
    ):
        sh(folder, command)
    for name in ("dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config"):
        shutil.copy(ROOT / name, folder / name)
    assert sorted(ran(sh(folder, "dvc repro"))) == sorted(STAGES)
    sh(folder, "git add -A")
    sh(folder, "git commit -m first")
    return folder


@pytest.fixture(autouse=True)
def _restore(repo):
    yield
    sh(repo, "git checkout -f main")
    sh(repo, "dvc checkout -f")


def test_a_second_repro_does_nothing(repo):
    assert ran(sh(repo, "dvc repro")) == []


def test_an_sgld_experiment_reruns_only_training_and_what_follows_and_branches_diff(repo):
    sh(repo, "git checkout -b other")
    assert ran(sh(repo, "dvc exp run -S sgld.steps=10 -S train.head_lr=0.01")) == ["train 0", "evaluate", "ccc"]
    sh(repo, "git commit -am second")
    diff = json.loads(sh(repo, "dvc metrics diff main other --json"))
    assert diff["metrics/scores.json"]["all.f1"]["diff"] != 0
    assert diff["metrics/ccc.json"]["ccc.inconsistency"]["diff"] != 0


def test_a_temporary_experiment_leaves_the_workspace_alone(repo):
    before = contents(repo, "metrics/**/*", "models/**/*", "params.yaml")
    assert ran(sh(repo, "dvc exp run --temp -S sgld.steps=10")) == ["train 0", "evaluate", "ccc"]
    assert contents(repo, "metrics/**/*", "models/**/*", "params.yaml") == before


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "params.yaml",
            "steps: 5",
            "steps: -1",
            "params.yaml: sgld.steps is -1, but should be greater than or equal to 0",
        ),
        ("params.yaml", "steps: 5", "stepz: 5", "unknown param 'sgld.stepz'. Did you mean 'steps'?"),
        ("sample/corpus.jsonl", '"text"', "text", "sample/corpus.jsonl, line 1: not valid JSON"),
    ],
)
def test_bad_input_gives_one_message_and_keeps_the_outputs(repo, file, old, new, message):
    before = contents(repo, "data/**/*", "metrics/**/*", "models/**/*")
    (repo / file).write_text((repo / file).read_text("utf-8").replace(old, new), "utf-8")
    output = sh(repo, "dvc repro", check=False)
    assert output.count(message) == 1
    assert "Traceback" not in output
    assert contents(repo, "data/**/*", "metrics/**/*", "models/**/*") == before
