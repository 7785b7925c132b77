"""Causal consistency as a loss for events, which neither paper has."""

from collections.abc import Sequence

import torch
from torch import Tensor

from declv.consistency.loss import ordered_inconsistency
from declv.consistency.order import causal_order
from declv.model.scorer import Scores
from declv.pairs import DocumentPairs

_WEAKEST = 0.2
"""Fainter edges don't decide the causal order."""


def graph_loss(groups: Sequence[DocumentPairs], scores: Scores, max_views: int) -> Tensor:
    """The mean inconsistency (Eq. 19) of the documents' predicted graphs with their event vectors.

    An edge's strength is the probability of its link times that of its direction. Edges against the causal order are
    left out, and each document's vectors are centred on the batch's mean.
    """
    assert scores.events
    events, link, forward = scores.events().float(), scores.link.sigmoid(), scores.forward.sigmoid()
    vectors = (events - events.mean(dim=0)).split([len(group.document.events) for group in groups])
    strengths = torch.stack([link * forward, link * (1 - forward)]).split(list(map(len, groups)), dim=1)
    losses = []
    for group, rows, (onward, back) in zip(groups, vectors, strengths, strict=True):
        first, second = (torch.tensor(ends, device=rows.device) for ends in (group.first, group.second))
        graph = rows.new_zeros(len(rows), len(rows)).index_put((second, first), onward).index_put((first, second), back)
        order = torch.tensor(causal_order((graph * (graph > _WEAKEST)).numpy(force=True)).order, device=rows.device)
        ordered = graph.index_select(0, order).index_select(1, order).tril(-1)
        whole = torch.ones(1, len(rows), dtype=torch.bool, device=rows.device)
        losses.append(ordered_inconsistency(ordered[None], rows.index_select(0, order)[None], whole, max_views))
    return torch.cat(losses).mean()
