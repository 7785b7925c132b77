"""Run the stages one by one through DVC, and report each one's time and peak memory.

`python -m benchmarks.run --save NAME` also writes metrics/benchmarks/NAME/. It needs Linux or macOS.
"""

import argparse
import os
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd

from declv import tables
from declv.files import atomic_folder, read_json, write_json
from declv.params_file import read_yaml
from declv.project import Project


def measure(command: list[str]) -> dict[str, float]:
    started = time.perf_counter()
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"error: `{' '.join(command)}` failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": round(time.perf_counter() - started), "peak_gb": round(peak / 1e9, 2)}


def verification_as_predictions(project: Project) -> pd.DataFrame:
    """Each test pair's combined score, with "confirmed" as the decision. Verification gives no direction."""
    test = pd.concat(project.pairs_of(fold, "test").assign(fold=fold) for fold in project.params.folds)
    rows = test.merge(tables.VERDICTS.read(project.data("comet/verdicts.parquet")), on="pair")
    return rows.assign(causal=rows["verdict"] == "confirmed", forward=None)


def save(project: Project, name: str, trained: bool, run: dict[str, Any]) -> None:
    import torch

    from declv.hardware import Hardware

    if trained:
        figures = read_json(Path("metrics/scores.json")) | read_json(Path("metrics/ccc.json"))
        predictions = tables.PREDICTIONS.read(project.data("predictions.parquet"))
    else:
        summaries = [read_json(project.summary(stage))["used"] for stage in ("knowledge", "comet", "distill", "rank")]
        figures = read_json(Path("metrics/verification.json")) | {
            "generator": read_json(project.summary("generator")),
            "used": {key: value for summary in summaries for key, value in summary.items()},
        }
        predictions = verification_as_predictions(project)
    commit = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
    cores = f"{torch.get_num_threads()} of {os.cpu_count()} cores"
    hardware = f"{cores}, {platform.machine()}, {Hardware.choose(project.params.hardware)}"
    with atomic_folder(Path("metrics/benchmarks", name)) as draft:
        tables.PREDICTIONS.write(draft / "predictions.parquet", predictions)
        notes = {"commit": commit, "hardware": hardware, **run, "params": project.params.model_dump()}
        write_json(draft / "scores.json", figures | notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before-train", action="store_true", help="stop after triplets")
    parser.add_argument("--save", metavar="NAME")
    options, project = parser.parse_args(), Project.open()
    names = list(read_yaml(Path("dvc.yaml"))["stages"])
    caches = sorted(path.name for path in project.scratch("").glob("*") if path.is_file() or any(path.iterdir()))

    names = names[: names.index("train" if options.before_train else "zero_shot")]
    stages = {name: measure(["dvc", "repro", "--force", "--single-item", name]) for name in names}
    seconds = sum(stage["seconds"] for stage in stages.values())
    print(pd.DataFrame(stages).T, f"\n{seconds} s in all; caches at the start: {caches}")
    if options.save:
        run = {"wall_seconds": seconds, "stages": stages, "caches_at_start": caches}
        save(project, options.save, not options.before_train, run)


if __name__ == "__main__":
    main()
