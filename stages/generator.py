"""If `generator.tune` is on, fine-tune `comet.model` on commonsense tuples, and score it."""

import shutil
from pathlib import Path
from typing import Any

from declv.files import atomic_folder, read_json, write_json
from declv.project import Project
from stages.runner import run


def _tuned(project: Project) -> Path:
    """The model depends on no corpus, so one training serves every preset, branch and experiment."""
    from declv.hardware import Hardware
    from declv.knowledge import comet as prompts
    from declv.knowledge import triples
    from declv.model import loop
    from declv.pretrained import revision
    from declv.tuning import atomic, generator

    comet, params = project.params.comet, project.params.generator
    hardware = Hardware.choose(project.params.hardware)
    inputs = [revision(comet.model), comet.template, comet.cues, params, str(hardware), atomic, generator, loop]
    inputs += [prompts, triples]
    folder, checkpoint = project.keyed("generators", inputs), project.keyed("checkpoints", inputs)
    if not folder.exists():
        tuples = atomic.read_tuples(project.downloader)
        with atomic_folder(folder) as draft:
            training = generator.tune_generator(tuples, comet, params, hardware, checkpoint, draft)
            write_json(draft / "training.json", training)
        checkpoint.unlink(missing_ok=True)
    return folder


def _scores(project: Project, folder: Path) -> dict[str, Any]:
    from declv.embeddings import SentenceEncoder
    from declv.hardware import Hardware
    from declv.tuning.atomic import read_questions
    from declv.tuning.generator_scores import compare_generators

    hardware, questions = Hardware.choose(project.params.hardware), read_questions(project.downloader)
    embed = SentenceEncoder(project.params.sbert.model, project.cache("embeddings"), hardware)
    return compare_generators(questions, str(folder), project.params.comet, project.cache("comet"), embed, hardware)


def main(project: Project) -> None:
    summary: dict[str, Any] = {"tuned": project.params.generator.tune}
    with atomic_folder(project.helper("generator")) as draft:
        if project.params.generator.tune:
            folder = _tuned(project)
            summary |= read_json(folder / "training.json") | _scores(project, folder)
            shutil.copytree(folder, draft, dirs_exist_ok=True)
        else:
            (draft / "UNUSED").write_text("generator.tune is off.\n", encoding="utf-8")
    write_json(project.summary("generator"), summary)


if __name__ == "__main__":
    run(main)
