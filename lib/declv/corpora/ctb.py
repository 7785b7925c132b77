"""Causal-TimeBank (Mirza and Tonelli 2014)."""

from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from declv.corpora.cat import CatText, anchor_of
from declv.document import Document, Link
from declv.downloads import Downloader, read_sources

MANIFEST = Path(__file__).with_name("ctb.tsv")


def parse_document(name: str, xml: bytes) -> Document:
    root = ElementTree.fromstring(xml)
    tokens = CatText.of(root, "id")
    events = {
        markable.attrib["id"]: tokens.event(anchor)
        for markable in root.iterfind("Markables/EVENT")
        if (anchor := anchor_of(markable, "id"))
    }
    links = tuple(
        Link(events[source.attrib["id"]].id, events[target.attrib["id"]].id)
        for link in root.iterfind("Relations/CLINK")
        for source in link.iter("source")
        for target in link.iter("target")
    )
    return Document(name, tokens.text, tokens.sentences, tuple(events.values()), links)


def read_ctb(downloader: Downloader) -> list[Document]:
    (file,) = downloader.fetch(read_sources(MANIFEST)).values()
    with ZipFile(file) as archive:
        return [parse_document(name.removesuffix(".xml"), archive.read(name)) for name in sorted(archive.namelist())]
