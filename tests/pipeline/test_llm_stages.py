import json
import os
import re
import subprocess
import sys
import threading

import pytest

from builders import ROOT, contents, copy_project, run_stages, set_params
from declv.cli.main import main
from declv.errors import DeclvError
from declv.io import tables
from declv.io.files import read_json
from llm_server import completion, good_reply


@pytest.fixture
def project(finished, tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return copy_project(finished, tmp_path, rank={"ranker": "llm"}, llm={"base_url": server.url, "attempts": 1})


def forecast(capsys, label):
    main(["cost", "--paper"])
    row = re.search(rf"^{label} +([\d,]+) +([\d,]+)", capsys.readouterr().out, re.MULTILINE)
    return [int(cell.replace(",", "")) for cell in row.groups()]


def test_cost_foretells_the_requests_and_sends_none(project, server, capsys):
    set_params(project, llm_rank={"shortlist": 2})
    (requests, tokens), (_, literal_tokens) = forecast(capsys, "rank"), forecast(capsys, "the paper's ranking")
    assert server.requests == []
    run_stages(project, ["rank", "triplets", "evaluate"])
    assert len(server.requests) == requests
    assert tokens < literal_tokens
    assert forecast(capsys, "rank, still to send") == [0, 0]
    assert read_json(project / "metrics/scores.json")["used"]["ranker"] == "llm (scripted fp1)"


def test_unanswered_queries_are_counted_shown_and_left_without_a_triplet(project, server, capsys):
    server.script = [completion("")] * 3
    run_stages(project, ["rank", "triplets"])
    assert "no valid reply to 3 requests (empty content: 3)" in capsys.readouterr().err
    unanswered = tables.UNANSWERED.read(project / "data/sample/rank/unanswered/fold-0.parquet")["query"]
    assert read_json(project / "metrics/stages/rank.json")["unanswered_queries"] == len(unanswered) >= 3
    assert not tables.TRIPLETS.read(project / "data/sample/triplets/fold-0.parquet")["query"].isin(unanswered).any()
    pair = tables.PAIRS.read(project / "data/sample/corpus/pairs.parquet").loc[unanswered[0]]
    main(["explain", pair["document"], pair["first"], pair["second"]])
    assert "The LLM gave no valid reply: empty content." in capsys.readouterr().out


def test_the_budget_stops_the_stage_and_keeps_the_old_rankings(project, finished):
    set_params(project, llm={"budget": 0.002})
    with pytest.raises(DeclvError, match=r"Stopped at llm\.budget"):
        run_stages(project, ["rank"])
    assert contents(project, "data/**/*", "metrics/**/*") == contents(finished, "data/**/*", "metrics/**/*")


def test_a_stage_that_the_budget_cannot_finish_may_be_refused_before_it_pays(project, server):
    set_params(project, llm={"budget": 0.0002, "over_budget": "refuse"}, zero_shot={"scopes": ["same_sentence"]})
    for stage in ("rank", "zero_shot same_sentence"):
        with pytest.raises(DeclvError, match="Nothing was sent"):
            run_stages(project, [stage])
    assert server.requests == []


def test_after_a_kill_an_experiment_elsewhere_repeats_no_finished_request(
    project, server, tmp_path_factory, monkeypatch
):
    set_params(project, llm={"concurrency": 1})
    reached = threading.Event()
    server.script = [*[good_reply] * 20, lambda _: (reached.set(), "keep alive")[1]]
    with subprocess.Popen([sys.executable, "-m", "stages.rank"], env=os.environ | {"PYTHONPATH": str(ROOT)}) as stage:
        assert reached.wait(120)
        stage.kill()
    elsewhere = copy_project(project, tmp_path_factory.mktemp("experiment"))
    (elsewhere / ".cache/llm.sqlite").unlink()
    monkeypatch.setenv("DVC_ROOT", str(project))
    run_stages(elsewhere, ["rank"])
    sent = list(map(json.dumps, server.requests))
    assert [sent.count(request) for request in sent[:21]] == [1] * 20 + [2]


def test_zero_shot_scores_every_test_pair_of_its_scope(project, server, capsys):
    set_params(project, zero_shot={"scopes": ["same_sentence"]})
    requests, _ = forecast(capsys, "zero_shot@same_sentence")
    server.script = [completion('{"cause": "maybe"}')]
    run_stages(project, ["zero_shot same_sentence"])
    rows = tables.ZERO_SHOT.read(project / "data/sample/zero-shot-same_sentence.parquet")
    gold = tables.PAIRS.read(project / "data/sample/corpus/pairs.parquet").loc[rows["pair"]]
    scores = read_json(project / "metrics/zero-shot-same_sentence.json")
    assert len(rows) == requests == scores["pairs"] == len(server.requests)
    assert set(gold["distance"]) == {0}
    assert scores["unanswered"] == {"not one of the three answers": 1}
    assert rows["answer"].isna().sum() == rows["failure"].notna().sum() == 1
    assert scores["recall"] == pytest.approx((rows["answer"] == "second").to_numpy()[gold["causal"]].mean(), abs=1e-5)
