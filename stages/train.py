"""Train the model of the fold that the first argument names."""

import sys

from declv import consistency, model, tables
from declv.bundled import SHIPPED
from declv.files import atomic_folder
from declv.hardware import Hardware
from declv.model.training import train_model
from declv.pretrained import revision
from declv.project import Project
from stages.models import readings
from stages.runner import run


def main(project: Project) -> None:
    params, fold, hardware = project.params, int(sys.argv[1]), Hardware.choose(project.params.hardware)
    triplets = project.fold_table("triplets", fold)
    files = [triplets, *sorted(project.data("corpus").glob("*.parquet"))]
    settings = [params.seed, params.model, params.train, params.energy, params.contrast, params.sgld, str(hardware)]
    settings += [params.ccc.weight, params.ccc.train_views]
    pretrained, from_shipped = revision(params.model.encoder), params.train.from_shipped
    files += sorted(SHIPPED.glob("*.safetensors")) if from_shipped else []
    checkpoint = project.keyed("checkpoints", [fold, *files, *settings, pretrained, model, consistency])
    fixed = params.train.frozen_layers == "all"
    kept = readings(project, params.model, pretrained, from_shipped, hardware) if fixed else None

    train, dev = project.pairs_of(fold, "train"), project.pairs_of(fold, "dev")
    print(f"Training on {len(train):,} pairs ({hardware})", file=sys.stderr)
    trained, history = train_model(
        project.corpus, train, dev, tables.TRIPLETS.read(triplets), params, hardware, checkpoint, kept
    )
    with atomic_folder(project.model(fold)) as draft:
        trained.save(draft)
        tables.HISTORY.write(draft / "history.parquet", history)
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    run(main)
