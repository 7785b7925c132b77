"""`declv cost`."""

from collections.abc import Iterator

import pandas as pd

from declv import tables
from declv.config import LlmRankParams
from declv.errors import DeclvError
from declv.evaluation.zero_shot import in_scope, questions
from declv.llm.replies import ReplyStore
from declv.llm.request import Request
from declv.project import Project
from declv.sampling.llm_ranker import RankingJob


def _ranking(project: Project, params: LlmRankParams) -> Iterator[Request]:
    for fold in project.params.folds:
        candidates = tables.CANDIDATES.read(project.fold_table("distill", fold))
        concepts = tables.CONCEPTS.read(project.fold_table("pools/concepts", fold))
        yield from RankingJob(project.corpus, candidates, concepts, params).requests()


def run(paper: bool) -> None:
    project = Project.open()
    params, llm = project.params, project.params.llm
    if not all(project.fold_table("distill", fold).exists() for fold in params.folds):
        raise DeclvError("There are no candidates to count yet. Run `dvc repro distill`, which asks no LLM.")

    jobs = {"rank": _ranking(project, params.llm_rank)}
    for scope in params.zero_shot.scopes:
        test = pd.concat(project.pairs_of(fold, "test") for fold in params.folds)
        jobs[f"zero_shot@{scope}"] = questions(project.corpus, in_scope(test, scope))
    if paper:
        literal = LlmRankParams(shortlist=params.distill.top_k // 2, per_concept_pair=False, context_words=None)
        jobs["the paper's ranking"] = _ranking(project, literal)

    print(f"Estimate for {llm.model}, folds {params.folds}, with no credit for the server's prompt cache:\n")
    print(f"{'':42}{'requests':>10}{'input tokens':>16}{'output tokens':>15}{'dollars':>11}")
    store, notes = ReplyStore(project.cache("llm"), llm), []
    for name, requests in jobs.items():
        total, unsent = store.forecast(requests)
        for label, usage in ((name, total), (f"{name}, still to send", unsent)):
            print(
                f"{label:42}{usage.requests:10,}{usage.input:16,}{usage.output:15,}{usage.dollars(llm.prices):11,.2f}"
            )
        if unsent.dollars(llm.prices) > llm.budget:
            notes.append(f"llm.budget, ${llm.budget:g}, would stop {name} before its end.")
    if params.rank.ranker == "local":
        notes.append("rank.ranker is local, so rank sends nothing until you set it to llm.")
    print("", *notes, sep="\n")
