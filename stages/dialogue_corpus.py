"""Read the dialogue corpus that the first argument names, and cut its folds."""

import sys
from pathlib import Path

from declv.dialogue.corpora.causalogue import read_causalogue
from declv.dialogue.corpora.counts import count_dialogues
from declv.dialogue.corpora.dailydialog import read_dailydialog
from declv.dialogue.corpora.emorynlp import read_emorynlp
from declv.dialogue.corpora.folds import check_links, make_folds
from declv.dialogue.corpora.jsonl import read_own
from declv.dialogue.corpora.meld import read_meld
from declv.dialogue.corpora.reccon import read_reccon
from declv.dialogue.project import DialogueFiles
from declv.dialogue.turns import TASK_OF
from declv.errors import DeclvError
from declv.files import write_json
from declv.project import Project
from stages.runner import run

READERS = {
    "causalogue": read_causalogue,
    "reccon": read_reccon,
    "meld": read_meld,
    "emorynlp": read_emorynlp,
    "dailydialog": read_dailydialog,
}


def main(project: Project) -> None:
    params, name = project.params.dialogue, sys.argv[1]
    corpus = None if name == "own" else READERS[name](project.downloader)
    dialogues = corpus.dialogues if corpus else read_own(Path(params.path), params.encoding)
    try:
        folds = make_folds(dialogues, corpus.folds if corpus else [], params)
        if TASK_OF[name] == "graph":
            for fold in params.folds:
                check_links(dialogues, folds, fold)
    except DeclvError as error:
        raise DeclvError(f"{name if corpus else params.path}: {error}") from None

    DialogueFiles(name).write_corpus(dialogues, folds)
    write_json(project.summary(f"dialogue-{name}"), count_dialogues(dialogues, folds, params.folds))


if __name__ == "__main__":
    run(main)
