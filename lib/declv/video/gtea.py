"""GTEA (Fathi, Ren and Rehg 2011): the frame labels and four splits of 28 videos of preparing food."""

from collections.abc import Sequence
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from declv.downloads import Downloader, read_sources
from declv.errors import DeclvError
from declv.video.layout import Annotations, Folder, read_annotations

MANIFEST = Path(__file__).with_name("gtea.tsv")
SPLITS = 4


def read_gtea(downloader: Downloader, splits: Sequence[int]) -> Annotations:
    """The pinned copy has no mapping.txt, so the actions are those that the labels use."""
    if max(splits) > SPLITS:
        raise DeclvError(f"video.splits holds {max(splits)}, but GTEA's splits are 1 to {SPLITS}.")
    files = downloader.fetch(read_sources(MANIFEST)).values()
    actions = sorted({word for file in files if file.suffix == ".txt" for word in file.read_text("utf-8").split()})
    # Some of the files may be in the mirror, and the rest among the downloads.
    with TemporaryDirectory() as name:
        for file in files:
            copyfile(file, Path(name, file.name))
        return read_annotations(folder := Folder(Path(name)), folder, actions, splits, "utf-8")
