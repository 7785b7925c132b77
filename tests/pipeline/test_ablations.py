import contextlib
import shutil
import sys
from unittest.mock import patch

import pytest

from benchmarks import ablations
from builders import ROOT, copy_project
from declv.io.files import read_json


def test_the_full_row_is_the_pipelines_score_and_finished_runs_are_kept(finished, tmp_path):
    shutil.copy(ROOT / "dvc.yaml", copy_project(finished, tmp_path))
    command = ["ablations", "table", "--seeds", "0", "--variants", "full"]
    with contextlib.chdir(tmp_path), patch.object(sys, "argv", command), patch.object(ablations, "setting", _nothing):
        ablations.main()
        first = read_json(tmp_path / "metrics/benchmarks/table.json")
        with patch.object(ablations, "train_model", side_effect=AssertionError("it trained again")):
            ablations.main()
    assert read_json(tmp_path / "metrics/benchmarks/table.json") == first
    full, base = first["test"]["full"], first["test"]["queries_alone"]
    assert full["f1"]["all"] == pytest.approx(read_json(finished / "metrics/scores.json")["all"]["f1"], abs=1e-5)
    assert full["change"]["all"] == pytest.approx(full["f1"]["all"] - base["f1"]["all"], abs=1e-5)
    assert "full+energy_in_score" in first["dev"]
    control = first["test"]["full+recalibrated"]["average_precision"]
    assert control["same_sentence"] == pytest.approx(full["average_precision"]["same_sentence"], abs=1e-3)


def _nothing(*_):
    """The project is no git repository, so it has no commit to note."""
    return {}
