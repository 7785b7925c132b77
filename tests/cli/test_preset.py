import shutil
from pathlib import Path

import pytest

from builders import ROOT
from declv.cli.main import main
from declv.params.file import create_params, load_params, load_preset, read_yaml
from declv.params.schema import Params

FILE = Path("params.yaml")


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    shutil.copy(ROOT / FILE, tmp_path)
    monkeypatch.chdir(tmp_path)


def comments():
    return [line for line in FILE.read_text().splitlines() if line.lstrip().startswith("#")]


@pytest.mark.parametrize("name", ["esc", "ctb", "paper"])
def test_a_preset_keeps_the_comments_and_can_be_undone(name):
    main(["preset", "sample"])
    text, notes = FILE.read_text(), comments()
    main(["preset", name])
    assert load_params(FILE) == load_preset(name) != Params()
    assert comments() == notes
    main(["preset", "sample"])
    assert FILE.read_text() == text


def test_a_preset_repairs_unknown_and_missing_params():
    FILE.write_text("# Mine.\nsgld: {stepz: 3}\ncorpus: 7\n")
    main(["preset", "sample"])
    assert read_yaml(FILE) == Params().model_dump()
    assert comments() == ["# Mine."]


def test_broken_yaml_is_left_as_it_is():
    FILE.write_text("sgld: [")
    with pytest.raises(SystemExit, match=r"error: params\.yaml is not valid YAML"):
        main(["preset", "esc"])
    assert FILE.read_text() == "sgld: ["


def test_the_paper_preset_holds_the_published_settings():
    paper = load_preset("paper")
    assert (paper.train.encoder_lr, paper.train.head_lr, paper.train.batch_size, paper.train.epochs) == (
        1e-5,
        1e-4,
        6,
        20,
    )
    assert (paper.contrast.weight, paper.contrast.temperature, paper.distill.top_k) == (0.5, 0.07, 100)
    assert (paper.verify.wordnet_threshold, paper.verify.sbert_threshold) == (0.6, 0.75)
    assert (paper.comet.generations, paper.comet.max_tokens, paper.model.scorer) == (5, 50, "prompt")
    assert (paper.simcse.pooling, paper.llm.over_budget) == ("pooler", "refuse")


def test_the_checkouts_params_file_is_the_one_that_the_schema_writes(tmp_path):
    main(["preset", "sample"])
    create_params(tmp_path / "new.yaml", Params())
    assert FILE.read_text() == (tmp_path / "new.yaml").read_text()
    assert "sgld:\n  # 0 gives static negatives.\n  steps: 5\n" in FILE.read_text()
