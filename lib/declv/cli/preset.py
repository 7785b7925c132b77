"""`declv preset`."""

from pathlib import Path

from declv.params.base import SAMPLE
from declv.params.file import load_preset, parse_params, write_params
from declv.params.schema import Params


def _with_local_sample(params: Params) -> Params:
    """A project that declv 0.1 made has the sample in sample/."""
    if Path(Params().corpus.path).exists() or not Path("sample").is_dir():
        return params
    values = params.model_dump()
    for section in (section for section in values.values() if isinstance(section, dict)):
        for name in section.keys() & {"path", "openings"}:
            section[name] = section[name].replace(SAMPLE, "sample", 1)
    return parse_params(values)


def run(name: str) -> None:
    write_params(Path("params.yaml"), params := _with_local_sample(load_preset(name)))
    branches = {"dialogue": params.dialogue.corpora, "video": params.video.corpora, "general": params.general.builds}
    target = "".join(f" {branch}_evaluate" for branch, names in branches.items() if names)
    print(f"params.yaml now holds the {name} preset. `dvc repro{target}` runs it.")
    if params.rank.ranker == "llm":
        print(
            f"Its ranking needs a key in {params.llm.key_variable}, and costs far more than llm.budget, "
            f"${params.llm.budget:g}. Nothing is sent until you raise that: `dvc repro distill && declv cost` "
            "gives the estimate. With rank.ranker: local, it is free."
        )
