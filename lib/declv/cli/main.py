"""The `declv` command. A subcommand's module is imported only when it runs, which keeps `--help` quick."""

import argparse
from importlib import import_module
from pathlib import Path

from declv.errors import exit_on_error

PRESETS = Path(__file__).parents[1] / "presets"


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' should be a whole number from 1")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("declv", description="Tells which events in a text cause which.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    preset = add("preset", "rewrite params.yaml with a preset's values, keeping its comments")
    preset.add_argument("name", choices=sorted(file.stem for file in PRESETS.glob("*.yaml")))

    cost = add("cost", "estimate the LLM's requests, tokens and dollars; nothing is sent")
    cost.add_argument("--paper", action="store_true", help="also count the paper's recipe: a full prompt a query")

    explain = add("explain", "show what each stage decided about a pair of events")
    explain.add_argument("document", help="a document's id; given alone, its events are listed")
    explain.add_argument("events", nargs="*", metavar="event", help="two events, each by id or by its words")
    explain.add_argument("--fold", type=int, help="default: the first of `folds` that trains on the pair")
    explain.add_argument("--top", type=int, default=5, help="candidates to show from each pool (default: 5)")

    compare = add("compare", "compare runs' F1 on the same test pairs, with paired bootstrap intervals")
    compare.add_argument("base", help="an experiment, a git revision, or workspace")
    compare.add_argument("others", nargs="*", metavar="other", help="the same; default: workspace")

    add("parallel", "like `dvc repro`, but train the folds side by side, one on each GPU")

    benchmark = add("benchmark", "time prediction and training on the project's corpus, beside other ways")
    benchmark.add_argument("--documents", type=_count, default=16, help="how many to sample (default: 16)")
    benchmark.add_argument("--repeats", type=_count, default=3, help="timed runs after the warm-up (default: 3)")
    benchmark.add_argument("--json", type=Path, metavar="FILE", help="also write the figures there")
    return parser


def main(arguments: list[str] | None = None) -> None:
    options = vars(_parser().parse_args(arguments))
    with exit_on_error():
        import_module(f"declv.cli.{options.pop('command')}").run(**options)
