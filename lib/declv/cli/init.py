"""`declv init`."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from declv.bundled import TEMPLATE
from declv.errors import DeclvError
from declv.params_file import parse_params, write_params

_IGNORED = "/.cache/\n/data/\n/models/\n*.partial\n"
_HEADING = "# `dvc repro` runs these stages. DVC doesn't see declv's code: after an upgrade, run `dvc repro --force`.\n"


def _pipeline() -> str:
    """The checkout's stages, run by the installed package, and so without their lists of code."""
    text = (TEMPLATE / "dvc.yaml").read_text("utf-8").partition("\n")[2].replace("python -m stages.", "declv stage ")
    return _HEADING + re.sub(r"^ +(stages|lib)/.*\n", "", text, flags=re.MULTILINE)


def _fill(draft: Path, corpus: Path | None, encoding: str) -> None:
    (draft / "dvc.yaml").write_text(_pipeline(), "utf-8")
    shutil.copyfile(TEMPLATE / "params.yaml", draft / "params.yaml")
    shutil.copytree(TEMPLATE / "sample", draft / "sample")
    settings = {}
    if corpus:
        path = Path("corpus") if corpus.is_dir() else Path("corpus.jsonl" + ".gz" * (corpus.suffix.lower() == ".gz"))
        if corpus.is_dir():
            shutil.copytree(corpus, draft / path, ignore=shutil.ignore_patterns(".*"))
        else:
            shutil.copyfile(corpus, draft / path)
        settings = {"name": "own", "format": "brat" if corpus.is_dir() else "jsonl", "path": path.name}
    write_params(draft / "params.yaml", parse_params({"corpus": settings | {"encoding": encoding} if corpus else {}}))


def _call(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise DeclvError(f"`{shlex.join(command)}` failed in {folder}: {' '.join(done.stderr.split())}")


def run(folder: Path, corpus: Path | None, encoding: str) -> None:
    if corpus and not corpus.exists():
        raise DeclvError(f"There is no {corpus}. Name a JSONL file or a brat folder in --corpus.")
    if not shutil.which("git"):
        raise DeclvError("DVC's experiments need git, which is not on the PATH. Install it.")
    with TemporaryDirectory() as name:
        _fill(draft := Path(name), corpus, encoding)
        made = [entry.name for entry in draft.iterdir()]
        if corpus and (place := folder / corpus.name).name in made and place.exists() and place.samefile(corpus):
            made.remove(corpus.name)
        # The stages write the last three.
        if taken := sorted(entry for entry in (*made, "metrics", "models", "data") if (folder / entry).exists()):
            raise DeclvError(f"{folder} already has {', '.join(taken)}. Name a new folder; nothing was changed.")
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / ".git").exists():
            _call(folder, "git", "init", "--quiet")
        if not (folder / ".dvc").exists():
            _call(folder, sys.executable, "-m", "dvc", "init", "--quiet")
            shutil.copyfile(TEMPLATE / ".dvc/config", folder / ".dvc/config")
        with (folder / ".gitignore").open("a", encoding="utf-8") as file:
            file.write("\n" * (file.tell() > 0) + _IGNORED)
        for entry in made:
            shutil.move(draft / entry, folder / entry)

    steps = [
        f"cd {shlex.quote(str(folder))}",
        "declv check",
        "dvc repro",
        f"declv predict --model models/{'own' if corpus else 'sample'}/fold-0 FILE",
        'git add -A && git commit -m "The first run"    # `dvc exp run` and `dvc metrics diff` compare with it',
    ]
    print(f"{folder} is a declv project on {'a copy of your' if corpus else 'the sample'} corpus. Next:\n")
    print("\n".join(f"  {step}" for step in steps))
    if not (shutil.which("declv") and shutil.which("dvc")):
        print(f"\nFirst activate declv's environment, or put {Path(sys.executable).parent} on the PATH.")
