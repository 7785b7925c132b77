"""Fills the page, a document at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from declv.extraction.doubts import inconsistencies
from declv.extraction.extractor import Extractor
from declv.extraction.texts import Text, text_batches
from declv.model.thresholds import Thresholds

_FOLDER = Path(__file__).parent
_LOWEST_SCORE = 0.05


def _entries(extractor: Extractor, texts: Iterable[Text], threshold: float, lowest: float) -> Iterator[dict[str, Any]]:
    generous = replace(extractor, thresholds=Thresholds(lowest, lowest))
    for batch in text_batches(texts):
        documents = extractor.documents(batch)
        for document, graph in zip(documents, generous.link(documents), strict=True):
            chosen = replace(graph, links=tuple(link for link in graph.links if link.score >= threshold))
            gaps, entry = inconsistencies(extractor, document, chosen), graph.to_dict()
            for link in entry["links"]:
                link["inconsistency"] = gaps.get((link["cause"], link["effect"]))
            yield entry


def write_page(extractor: Extractor, texts: Iterable[Text], out: BinaryIO) -> None:
    """The page also holds the links below the threshold, for its slider."""
    threshold = extractor.thresholds.same_sentence
    lowest = min(_LOWEST_SCORE, threshold)
    environment = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined)
    parts = environment.get_template("page.html").generate(
        entries=_entries(extractor, texts, threshold, lowest),
        threshold=threshold,
        lowest=lowest,
        source=lambda name: (_FOLDER / name).read_text("utf-8"),
    )
    out.writelines(part.encode() for part in parts)
