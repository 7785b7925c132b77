"""Which predicted links agree least with the model's own event vectors, by CCC's measure."""

import numpy as np
import torch

from declv.consistency.measure import gaps
from declv.consistency.order import causal_order
from declv.consistency.views import choose_views
from declv.document import Document
from declv.extraction.chunks import chunks
from declv.extraction.extractor import Extractor
from declv.extraction.graph import Graph

_VIEWS = 64


@torch.no_grad()
def inconsistencies(extractor: Extractor, document: Document, graph: Graph) -> dict[tuple[str, str], float]:
    """By cause and effect. Each chunk is measured on its own, with its linked events alone."""
    found, model = {}, extractor.model
    effects: dict[str, dict[str, float]] = {}
    for cause, effect, score in graph.links:
        effects.setdefault(cause, {})[effect] = score
    for pairs, repeated in chunks(document, extractor.window):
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
        with extractor.hardware.autocast():
            vectors = model.scorer.event_vectors(pairs).cpu() - model.centre.mean
        views = choose_views(len(order), _VIEWS, torch.Generator().manual_seed(0))
        gap = np.zeros_like(adjacency)
        gap[np.ix_(order, order)] = gaps(torch.from_numpy(ordered.adjacency), vectors[order], views).numpy()
        for cause, effect, _ in links:
            if max(place[cause], place[effect]) >= repeated:
                found[cause, effect] = float(gap[place[cause], place[effect]])
    return found
