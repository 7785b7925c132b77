"""Read the corpus, list its pairs, and cut the folds."""

import sys
from pathlib import Path

from declv import tables
from declv.corpora.brat import survey_brat
from declv.corpora.counts import count_corpus
from declv.corpora.ctb import read_ctb
from declv.corpora.esc import read_esc
from declv.corpora.jsonl import read_jsonl
from declv.corpora.splits import check_fold, make_folds
from declv.files import atomic_folder, write_json
from declv.pairs import Corpus
from declv.project import Project, write_documents
from stages.runner import run


def main(project: Project) -> None:
    params = project.params.corpus
    if params.format == "esc":
        documents = read_esc(project.downloader, all_types=params.event_types == "all")
    elif params.format == "ctb":
        documents = read_ctb(project.downloader)
    elif params.format == "brat":
        survey = survey_brat(Path(params.path), params.encoding, params.brat)
        documents = survey.sound()
        sys.stderr.writelines(f"{note}\n" for note in survey.notes)
    else:
        documents = read_jsonl(Path(params.path), params.encoding)
    corpus, folds = Corpus.of(documents, params.max_distance), make_folds(documents, project.params.split)
    for fold in project.params.folds:
        check_fold(corpus.pairs, folds, fold)

    with atomic_folder(project.data("corpus")) as draft:
        write_documents(draft / "documents.parquet", documents)
        tables.PAIRS.write(draft / "pairs.parquet", corpus.pairs)
        tables.FOLDS.write(draft / "folds.parquet", folds)
    write_json(project.summary("corpus"), count_corpus(corpus))


if __name__ == "__main__":
    run(main)
