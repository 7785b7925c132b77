"""Gets WordNet 3.0 onto a machine. `python -m declv.knowledge.wordnet_setup FOLDER` does it ahead of a run."""

import gzip
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

import nltk

from declv.errors import DeclvError, exit_on_error
from declv.files import atomic_folder

_PARTS = ("noun", "verb", "adj", "adv")
_FILES = ["lexnames", *(name for part in _PARTS for name in (f"index.{part}", f"data.{part}", f"{part}.exc"))]


def _from_debian(target: Path) -> None:
    """Unpack Debian's package with private package lists, which needs no root and changes nothing else."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
        subprocess.run([*apt, "update"], capture_output=True, check=False)
        subprocess.run([*apt, "download", "wordnet-base"], cwd=folder, capture_output=True, check=True)
        subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], capture_output=True, check=True)
        shutil.copytree(folder / "usr/share/wordnet", target, dirs_exist_ok=True)
        manual = gzip.decompress((folder / "usr/share/man/man5/lexnames.5WN.gz").read_bytes()).decode()
    # The package has this file only as a table in a manual page.
    rows = re.findall(r"^(\d\d)\t((\w+)\.\w+)", manual, re.MULTILINE)
    lines = [f"{number}\t{name}\t{_PARTS.index(part) + 1}\n" for number, name, part in rows]
    (target / "lexnames").write_text("".join(lines), encoding="ascii")


def _from_zip(archive: Path, target: Path) -> None:
    with ZipFile(archive) as files:
        for name in _FILES:
            (target / name).write_bytes(files.read(f"wordnet/{name}"))


def _from_nltk(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        nltk.download("wordnet", download_dir=folder, quiet=True, raise_on_error=True)
        _from_zip(Path(folder, "corpora/wordnet.zip"), target)


def _download(target: Path) -> None:
    sources = {"Debian's wordnet-base": _from_debian} if shutil.which("apt-get") else {}
    failures = []
    for name, fetch in (sources | {"NLTK's wordnet": _from_nltk}).items():
        print(f"Getting WordNet from {name}", file=sys.stderr)
        try:
            return fetch(target)
        except (OSError, ValueError, subprocess.CalledProcessError):
            failures.append(name)
    raise DeclvError(
        f"Can't download {' or '.join(failures)}. Run `python -m nltk.downloader wordnet` on a machine "
        "that is online, copy its nltk_data folder here, and name that in NLTK_DATA."
    )


def install_wordnet(nltk_data: Path) -> Path:
    """Give a folder with WordNet's files: one that NLTK knows, or else a new one under `nltk_data`."""
    roots = [Path(root, "corpora") for root in (nltk_data, *nltk.data.path)]
    for root in roots:
        if all((root / "wordnet" / name).is_file() for name in _FILES):
            return root / "wordnet"
    with atomic_folder(roots[0] / "wordnet") as draft:
        if archives := [root / "wordnet.zip" for root in roots if (root / "wordnet.zip").is_file()]:
            _from_zip(archives[0], draft)
        else:
            _download(draft)
    return roots[0] / "wordnet"


def copy_wordnet(source: Path, target: Path) -> None:
    target.mkdir()
    for name in _FILES:
        shutil.copyfile(source / name, target / name)


if __name__ == "__main__":
    with exit_on_error():
        install_wordnet(Path(sys.argv[1]))
