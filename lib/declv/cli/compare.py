"""`declv compare`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from dvc.api import DVCFileSystem
from dvc.exceptions import DvcException

from declv import tables
from declv.errors import DeclvError
from declv.evaluation.scores import compare, score
from declv.params_file import load_params
from declv.project import Project

_PAIR = ["document", "first", "second"]


def _results(revision: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The gold rows of a run's test pairs, and its predictions, both indexed by document and events."""
    with TemporaryDirectory() as folder:

        def fetch(path: Path) -> Path:
            if revision == "workspace":
                return path
            try:
                DVCFileSystem(rev=revision).get_file(path.as_posix(), f"{folder}/{path.name}")
            except (DvcException, OSError) as error:
                cause = f"DVC's cache lacks its {path}" if isinstance(error, OSError) else str(error).rstrip(".")
                raise DeclvError(f"Can't read '{revision}': {cause}. `dvc exp show` lists the runs.") from None
            return Path(folder, path.name)

        project = Project(load_params(fetch(Path("params.yaml"))))
        found = tables.PREDICTIONS.read(fetch(project.data("predictions.parquet")))
        gold = tables.PAIRS.read(fetch(project.data("corpus/pairs.parquet"))).iloc[found["pair"]]
    index = pd.MultiIndex.from_frame(found[_PAIR], names=[None] * len(_PAIR))
    return gold.set_index(index).sort_index(), found.set_index(index).sort_index()


def run(base: str, others: list[str]) -> None:
    resamples = Project.open().params.evaluate.resamples
    gold, reference = _results(base)
    rows = [(base, scope, figures["f1"], "") for scope, figures in score(gold, reference).items()]
    for other in others or ["workspace"]:
        labels, found = _results(other)
        if not labels["causal"].equals(gold["causal"]):
            raise DeclvError(
                f"'{base}' and '{other}' were tested on different pairs or labels ({len(gold):,} and {len(labels):,} "
                "pairs). Run both with the same corpus, split and folds."
            )
        scores = score(gold, found)
        for scope, gain in compare(gold, found, reference, resamples).items():
            change = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * gain[key] for key in ("f1", "low", "high")))
            rows.append((other, scope, scores[scope]["f1"], change))
    width = max(len(row[0]) for row in [*rows, ("run",)])
    print(f"{'run':{width}}  {'pairs':14}  {'F1':>5}  change (95% paired bootstrap over documents)")
    for name, scope, f1, change in rows:
        print(f"{name:{width}}  {scope:14}  {100 * f1:5.1f}  {change}".rstrip())
