"""One HTML page that shows graphs beside their texts, and needs no network."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from declv.consistency.graphs import causal_order, gaps
from declv.events.data.document import Document
from declv.events.general.windows import REACH
from declv.events.predict.chunks import chunks, cut_run_ons
from declv.events.predict.extractor import Extractor, GeneralExtractor
from declv.events.predict.graph import Graph
from declv.events.predict.texts import Text

_VIEWS = 64


def inconsistencies(extractor: Extractor, document: Document, graph: Graph) -> dict[tuple[str, str], float]:
    """By cause and effect. Each chunk is measured on its own, with its linked events alone."""
    found = {}
    effects: dict[str, dict[str, float]] = {}
    for cause, effect, score in graph.links:
        effects.setdefault(cause, {})[effect] = score
    window = min(extractor.window, REACH) if isinstance(extractor, GeneralExtractor) else extractor.window
    for pairs, repeated in chunks(document, window):
        place = {event.id: number for number, event in enumerate(pairs.document.events)}
        links = [(a, b, score) for a in place for b, score in effects.get(a, {}).items() if b in place]
        linked = sorted({place[name] for link in links for name in link[:2]})
        # Every view cuts two events off from their causes, so two alone have no link left to measure.
        if len(linked) < 3:
            continue
        adjacency = np.zeros((len(place), len(place)))
        for cause, effect, score in links:
            adjacency[place[effect], place[cause]] = score
        ordered = causal_order(adjacency[np.ix_(linked, linked)])
        order = np.array(linked)[ordered.order]
        vectors = extractor.event_vectors(pairs)
        gap = np.zeros_like(adjacency)
        gap[np.ix_(order, order)] = gaps(ordered.adjacency, vectors[order], _VIEWS)
        for cause, effect, _ in links:
            if max(place[cause], place[effect]) >= repeated:
                found[cause, effect] = float(gap[place[cause], place[effect]])
    return found


_FOLDER = Path(__file__).with_name("page")
_LOWEST_SCORE = 0.05


def lowest_score(extractor: Extractor) -> float:
    """The page also holds the links below the threshold, for its slider."""
    return min(_LOWEST_SCORE, extractor.threshold)


def _entry(extractor: Extractor, graph: Graph) -> dict[str, Any]:
    document = cut_run_ons(Text(graph.id, graph.text, graph.events).document())
    chosen = replace(graph, links=tuple(link for link in graph.links if link.score >= extractor.threshold))
    gaps, entry = inconsistencies(extractor, document, chosen), graph.to_dict()
    for link in entry["links"]:
        link["inconsistency"] = gaps.get((link["cause"], link["effect"]))
    return entry


def write_page(extractor: Extractor, graphs: Iterable[Graph], out: BinaryIO) -> None:
    environment = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined)
    parts = environment.get_template("page.html").generate(
        entries=(_entry(extractor, graph) for graph in graphs),
        threshold=extractor.threshold,
        lowest=lowest_score(extractor),
        source=lambda name: (_FOLDER / name).read_text("utf-8"),
    )
    out.writelines(part.encode() for part in parts)
