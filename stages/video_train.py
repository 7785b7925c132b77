"""Train a model for each split and seed of the video corpus that the first argument names, and its control."""

import hashlib
import shutil
import sys

from declv import consistency, model, video
from declv.files import atomic_folder
from declv.hardware import Hardware
from declv.project import Project
from declv.video.judge import Judge
from declv.video.project import VideoFiles, runs
from declv.video.training import Objective, train_model
from stages.runner import run

_NO_LOSS = {"ccc_weight": 0.0, "frame_share": 0.0, "max_segments": 2, "max_views": 1}


def main(project: Project) -> None:
    params, files, hardware = project.params.video, VideoFiles(sys.argv[1]), Hardware.choose(project.params.hardware)
    notes = files.notes
    with atomic_folder(files.models) as models:
        for split in params.splits:
            train, dev = files.part(split, "train"), files.part(split, "dev")
            data = [
                [(hashlib.sha256(each.labels.tobytes()).hexdigest(), notes["checksums"][each.name]) for each in part]
                for part in (train, dev)
            ]
            inputs = [data, notes["actions"], notes["background"], params.stride, params.network, str(hardware)]
            for one in runs(params.train, split):
                settings = params.train.model_copy(update={"seeds": [one.seed], **(_NO_LOSS if one.control else {})})
                # Finished work is kept by its content, so an interrupted stage, or another experiment, goes on from it.
                folder = project.keyed("video-models", [*inputs, settings, consistency, model, video])
                if not folder.exists():
                    print(f"Training {one.name} on {len(train):,} videos ({hardware})", file=sys.stderr)
                    own, judge = params.model_copy(update={"train": settings}), Judge(dev, notes["background"])
                    task = Objective(train, judge, notes["width"], notes["actions"], own, hardware, one.seed)
                    result = train_model(task, checkpoint := folder.with_suffix(".checkpoint"))
                    with atomic_folder(folder) as draft:
                        result.save(draft)
                    checkpoint.unlink()
                shutil.copytree(folder, models / one.name)


if __name__ == "__main__":
    run(main)
