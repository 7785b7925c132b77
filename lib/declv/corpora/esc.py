"""EventStoryLine v0.9 (Caselli and Vossen 2017, CC BY 3.0), with coreference from ECB+."""

import re
from pathlib import Path
from xml.etree import ElementTree

from declv.corpora.cat import Anchor, CatText, anchor_of, event_id
from declv.document import Document, Link
from declv.downloads import Downloader, read_sources

MANIFEST = Path(__file__).with_name("esc.tsv")
_NOT_IN_BENCHMARK = ("ASPECTUAL", "CAUSATIVE", "PERCEPTION", "REPORTING")
_TEXT_FILE = re.compile(r"annotated_data/v0\.9/(\d+)/(\d+_(\d+)ecbplus)\.xml\.xml")


def _chains(ecb: Path) -> dict[Anchor, str]:
    root = ElementTree.parse(ecb).getroot()
    anchors = {markable.attrib["m_id"]: anchor_of(markable, "t_id") for markable in root.iterfind("Markables/*")}
    return {
        anchors[source.attrib["m_id"]]: relation.attrib["r_id"]
        for relation in root.iterfind("Relations/*")
        if relation.tag.endswith("_COREF")
        for source in relation.iter("source")
    }


def _links(table: Path, events: set[str]) -> tuple[Link, ...]:
    links = []
    for line in table.read_text(encoding="utf-8").splitlines():
        first, second, kind = line.split("\t")
        if first in events and second in events and first != second:
            cause, effect = (second, first) if kind == "FALLING_ACTION" else (first, second)
            links.append(Link(cause, effect, directed=kind != "null"))
    return tuple(dict.fromkeys(links))


def parse_document(name: str, topic: str, text: Path, ecb: Path, links: Path | None, all_types: bool) -> Document:
    """Gold links come from the evaluation table, as in published work, and not from the XML's own."""
    root = ElementTree.parse(text).getroot()
    tokens, chains = CatText.of(root, "t_id"), _chains(ecb)
    anchors = {
        anchor
        for markable in root.iterfind("Markables/*")
        if markable.tag.startswith(("ACTION_", "NEG_ACTION_"))
        and (all_types or not markable.tag.endswith(_NOT_IN_BENCHMARK))
        and (anchor := anchor_of(markable, "t_id"))
    }
    events = tuple(tokens.event(anchor, chains.get(anchor)) for anchor in anchors)
    gold = _links(links, set(map(event_id, anchors))) if links else ()
    return Document(name, tokens.text, tokens.sentences, events, gold, topic)


def read_esc(downloader: Downloader, all_types: bool = False) -> list[Document]:
    files = downloader.fetch(read_sources(MANIFEST))
    texts = [match for path in files if (match := _TEXT_FILE.fullmatch(path))]
    documents = []
    for match in sorted(texts, key=lambda match: (int(match[1]), int(match[3]))):
        topic, name = match[1], match[2]
        ecb = files[f"ECB+_LREC2014/ECB+/{topic}/{name}.xml"]
        links = files.get(f"evaluation_format/full_corpus/v0.9/event_mentions_extended/{topic}/{name}.tab")
        documents.append(parse_document(name, topic, files[match[0]], ecb, links, all_types))
    return documents
