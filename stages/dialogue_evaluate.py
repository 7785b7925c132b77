"""Score the models of the dialogue corpus that the first argument names, beside their controls and the baselines."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from declv import tables
from declv.dialogue.project import DialogueFiles
from declv.dialogue.scores.consistency import consistency
from declv.dialogue.scores.judge import Judge
from declv.dialogue.trained import DialogueModel
from declv.dialogue.turns import TASK_OF
from declv.evaluation.bootstrap import Figures, describe
from declv.files import write_json
from declv.hardware import Hardware
from declv.project import Project
from stages.dialogue_models import runs, turn_encoder
from stages.runner import run


def _over_seeds(judge: Judge, found: pd.DataFrame, measured: pd.DataFrame) -> tuple[Figures, dict[str, float]]:
    """The mean over the seeds of each figure, and each seed's headline figure."""
    seeds = {f"seed-{seed}": judge.figures(rows) for seed, rows in found.groupby("seed")}
    means = {name: np.mean([own[name] for own in seeds.values()], axis=0) for name in next(iter(seeds.values()))}
    means |= {f"consistency.{name}": judge.sample(measured).mean(measured[name]) for name in measured.columns[2:]}
    return means, {seed: float(own[judge.headline][0]) for seed, own in seeds.items()}


def main(project: Project) -> None:
    params, name, hardware = project.params, sys.argv[1], Hardware.choose(project.params.hardware)
    files = DialogueFiles(name)
    tests = {fold: files.part(fold, "test") for fold in params.dialogue.folds}
    judge = Judge(name, [dialogue for test in tests.values() for dialogue in test], params.evaluate.resamples)
    predictions, measurements, baselines, training = [], [], defaultdict(list), {}
    for fold, test in tests.items():
        for one in runs(params, fold):
            model = DialogueModel.load(files.models / one.name)
            features = turn_encoder(project, model.reader, model.pretrained, model.adapters, hardware).read(
                test, hardware
            )
            rows = model.head.decide(model.rows(test, features, hardware), model.threshold)
            predictions.append(rows.assign(**one._asdict()))
            measurements.append(consistency(model, test, features, hardware, params.ccc.max_views))
            measurements[-1].insert(0, "control", one.control)
            training[one.name] = model.notes
        for baseline, rows in judge.task.baselines(files.part(fold, "train"), test).items():
            baselines[baseline].append(rows)

    found, measured = pd.concat(predictions), pd.concat(measurements)
    ours, seeds = _over_seeds(judge, found[~found["control"]], measured[~measured["control"]])
    results: dict[str, Any] = describe(ours) | {"seeds": seeds}
    if params.sem_train.ccc_weight:
        control, seeds = _over_seeds(judge, found[found["control"]], measured[measured["control"]])
        results["without_ccc"] = describe(control) | {"seeds": seeds}
        results["gain_from_ccc"] = describe({key: ours[key] - control[key] for key in ours if ".controls." not in key})
    results["baselines"] = {key: describe(judge.figures(pd.concat(rows))) for key, rows in baselines.items()}
    results["used"] = {
        "corpus": name,
        "protocol": params.dialogue.protocol,
        "folds": len(tests),
        "test_dialogues": sum(map(len, tests.values())),
        "encoder": model.reader.model,
        "encoder_tuned": bool(model.adapters),
    }
    tables.DIALOGUE_PREDICTIONS[TASK_OF[name]].write(files.data("predictions.parquet"), found)
    write_json(Path(f"metrics/dialogue-{name}.json"), results | {"training": training})
    print(f"{judge.headline}: {ours[judge.headline][0]:.3f}", file=sys.stderr)


if __name__ == "__main__":
    run(main)
