"""Choose each query's positive and negative."""

import sys

import numpy as np

from declv import tables
from declv.files import atomic_folder, write_json
from declv.project import Project, fold_file
from declv.sampling.triplets import choose_triplets, random_triplets
from stages.runner import run


def main(project: Project) -> None:
    params, counts = project.params, {"queries": 0, "triplets": 0}
    with atomic_folder(project.data("triplets")) as draft:
        for fold in params.folds:
            train = project.pairs_of(fold, "train")
            if params.triplets.choice == "random":
                rng = np.random.default_rng([params.split.seed, fold])
                triplets = random_triplets(train, params.distill.positive == "same_label", rng)
            else:
                triplets = choose_triplets(tables.RANKINGS.read(project.fold_table("rank", fold)))
            tables.TRIPLETS.write(draft / fold_file(fold), triplets)
            counts["queries"] += len(train)
            counts["triplets"] += len(triplets)
    print(f"{counts['triplets']:,} of {counts['queries']:,} training pairs have a triplet", file=sys.stderr)
    write_json(project.summary("triplets"), {"used": {"triplet_choice": params.triplets.choice, **counts}})


if __name__ == "__main__":
    run(main)
