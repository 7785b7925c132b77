"""EmoryNLP (Zahiri and Choi 2018, Apache-2.0): emotions in scenes of Friends."""

from pathlib import Path

from declv.dialogue.corpora.published import Published
from declv.dialogue.turns import Dialogue, Turn
from declv.downloads import Downloader, read_sources

MANIFEST = Path(__file__).with_name("emorynlp.tsv")


def _turn(line: str) -> Turn:
    speaker, text, emotion = line.split("\t")
    return Turn(text, "All" if speaker == "#ALL#" else speaker, emotion.lower())


def parse_split(path: Path, split: str) -> list[Dialogue]:
    scenes = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [Dialogue(f"{split}-{number}", tuple(map(_turn, scene.split("\n")))) for number, scene in enumerate(scenes)]


def read_emorynlp(downloader: Downloader) -> Published:
    files = downloader.fetch(read_sources(MANIFEST))
    return Published.of_parts(
        {role: parse_split(files[f"dataset/EMORY/EMORY_{role}.txt"], role) for role in ("train", "dev", "test")}
    )
