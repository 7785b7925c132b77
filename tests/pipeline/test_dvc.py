"""Real DVC, on tiny models."""

import json
import re
import shutil
import subprocess

import pytest

from builders import ROOT, STAGES, contents, make_project, set_params

FROM_TRAIN = ["train 0", "evaluate", "ccc", "report"]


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
    assert ran(sh(repo, "dvc exp run -S sgld.steps=10 -S train.head_lr=0.01")) == FROM_TRAIN
    sh(repo, "git commit -am second")
    diff = json.loads(sh(repo, "dvc metrics diff main other --json"))
    assert diff["metrics/scores.json"]["all.f1"]["diff"] != 0
    assert diff["metrics/ccc.json"]["ccc.inconsistency"]["diff"] != 0
    plots = json.loads(sh(repo, "dvc plots diff main other --json"))["data"]
    assert [set(plot["revisions"]) for (plot,) in plots.values()] == [{"main", "other"}] * 3
    changes = dict(re.findall(r"other +(\w+)(?: F1)? +[\d.]+ +(\S+) \(", sh(repo, "declv compare --graphs main other")))
    assert float(changes["all"]) == pytest.approx(100 * diff["metrics/scores.json"]["all.f1"]["diff"], abs=0.06)
    assert float(changes["inconsistency"]) == pytest.approx(
        diff["metrics/ccc.json"]["ccc.inconsistency"]["diff"], abs=1e-4
    )


def test_a_temporary_experiment_leaves_the_workspace_alone(repo):
    before = contents(repo, "metrics/**/*", "models/**/*", "params.yaml")
    assert (
        ran(sh(repo, "dvc exp run --temp --name ten -S sgld.steps=10 -S train.head_lr=0.01 evaluate")) == FROM_TRAIN[:2]
    )
    assert contents(repo, "metrics/**/*", "models/**/*", "params.yaml") == before
    assert re.search(r"^workspace +all", sh(repo, "declv compare ten"), re.MULTILINE)
    assert "ccc didn't run" in sh(repo, "declv compare --graphs ten", check=False)
    assert sh(repo, "declv compare eleven", check=False).startswith("error: Can't read 'eleven'")


def test_folds_train_side_by_side_and_are_compared_only_with_their_like(repo, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "98,99")
    assert "hardware.device is 'cpu'" in sh(repo, "declv parallel", check=False)
    set_params(repo, folds=[0, 1], hardware={"device": "auto"})
    output = sh(repo, "declv parallel")
    assert sorted(re.findall(r"Fold \d takes GPU (\d+)", output)) == ["98", "99"]
    assert sorted(ran(output)[-5:-3]) == ["train 0", "train 1"]
    assert json.loads((repo / "metrics/scores.json").read_bytes())["used"]["folds"] == "2 of 5"
    assert ran(sh(repo, "dvc repro")) == []
    assert "tested on different pairs" in sh(repo, "declv compare main", check=False)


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
