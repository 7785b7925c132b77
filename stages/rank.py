"""Mark each candidate on the four criteria, with local models or an LLM."""

from pathlib import Path
from typing import Any

from declv import tables
from declv.files import atomic_folder, write_json
from declv.project import Project, fold_file
from stages.runner import run


def _rank_locally(project: Project, folder: Path) -> dict[str, Any]:
    from declv.embeddings import SentenceEncoder
    from declv.hardware import Hardware
    from declv.sampling.local_ranker import LocalRanker

    params = project.params
    embed = SentenceEncoder(params.sbert.model, project.cache("embeddings"), Hardware.choose(params.hardware))
    verdicts = tables.VERDICTS.read(project.data("comet/verdicts.parquet"))
    for fold in params.folds:
        ranker = LocalRanker(project.corpus, project.pairs_of(fold, "train")["pair"].to_numpy(), verdicts, embed)
        candidates = tables.CANDIDATES.read(project.fold_table("distill", fold))
        tables.RANKINGS.write(folder / fold_file(fold), ranker.rank(candidates))
    return {"used": {"ranker": f"local ({params.sbert.model})"}}


def _rank_with_llm(project: Project, folder: Path) -> dict[str, Any]:
    from declv.llm.answers import Answers
    from declv.llm.client import LlmClient
    from declv.llm.replies import ReplyStore
    from declv.sampling.llm_ranker import RankingJob

    params, everything, unanswered = project.params, Answers(), 0
    client = LlmClient(params.llm, ReplyStore(project.cache("llm"), params.llm))
    for fold in params.folds:
        candidates = tables.CANDIDATES.read(project.fold_table("distill", fold))
        concepts = tables.CONCEPTS.read(project.fold_table("pools/concepts", fold))
        job = RankingJob(project.corpus, candidates, concepts, params.llm_rank)
        answers = client.ask(job.requests(), job.queries["asked"].nunique())
        failures = job.failures(answers.failures)
        tables.RANKINGS.write(folder / fold_file(fold), job.rankings(answers.values))
        tables.UNANSWERED.write(folder / "unanswered" / fold_file(fold), failures)
        everything.add(answers, fold)
        unanswered += len(failures)
    client.report(everything, f"{unanswered:,} queries get no triplet; `dvc repro -sf rank` asks again.")
    ranker = f"llm ({', '.join(sorted(everything.models))})"
    return {"used": {"ranker": ranker}, "unanswered_queries": unanswered, **everything.summary(params.llm.prices)}


def main(project: Project) -> None:
    with atomic_folder(project.data("rank")) as draft:
        summary = (_rank_locally if project.params.rank.ranker == "local" else _rank_with_llm)(project, draft)
    write_json(project.summary("rank"), summary)


if __name__ == "__main__":
    run(main)
