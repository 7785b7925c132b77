"""DailyDialog (Li et al. 2017, CC BY-NC-SA 4.0): emotions in everyday dialogues."""

from pathlib import Path
from zipfile import ZipFile

from declv.dialogue.corpora.published import Published, wording
from declv.dialogue.turns import NEUTRAL, Dialogue, Turn
from declv.downloads import Downloader, read_sources

MANIFEST = Path(__file__).with_name("dailydialog.tsv")
_SPLITS = {"train": "train", "dev": "validation", "test": "test"}
_EMOTIONS = (NEUTRAL, "anger", "disgust", "fear", "happiness", "sadness", "surprise")


def parse_dialogue(name: str, line: str, labels: str) -> Dialogue:
    # One turn of the training part holds a DEL character.
    texts = line.replace("\x7f", "").split("__eou__")[:-1]
    turns = (
        Turn(text.strip(), "AB"[place % 2], _EMOTIONS[int(label)])
        for place, (text, label) in enumerate(zip(texts, labels.split(), strict=True))
    )
    return Dialogue(name, tuple(turns))


def read_dailydialog(downloader: Downloader) -> Published:
    """The training part's copies of dev and test dialogues are `unused`."""
    files, parts = downloader.fetch(read_sources(MANIFEST)), {}
    for role, split in _SPLITS.items():
        with ZipFile(files[f"data/dailydialog/{split}.zip"]) as archive:
            lines = archive.read(f"{split}/dialogues_{split}.txt").decode().splitlines()
            labels = archive.read(f"{split}/dialogues_emotion_{split}.txt").decode().splitlines()
        parts[role] = [parse_dialogue(f"{role}-{n}", *pair) for n, pair in enumerate(zip(lines, labels, strict=True))]
    corpus, held_out = Published.of_parts(parts), set(map(wording, parts["dev"] + parts["test"]))
    copies = {dialogue.id: "unused" for dialogue in parts["train"] if wording(dialogue) in held_out}
    return Published(corpus.dialogues, [corpus.folds[0] | copies])
