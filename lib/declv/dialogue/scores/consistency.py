"""Causal consistency of the graphs that a model gives dialogues, beside its controls."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from declv.consistency.loss import ordered_inconsistency
from declv.consistency.measure import measure
from declv.consistency.views import choose_views
from declv.dialogue.encoder import Features
from declv.dialogue.heads.head import link_labels
from declv.dialogue.trained import DialogueModel
from declv.dialogue.turns import Dialogue
from declv.hardware import Hardware


def _auroc(links: torch.Tensor, vectors: torch.Tensor, size: int, views: int) -> float | None:
    chosen = choose_views(size, views, torch.Generator().manual_seed(0))
    return measure(links[:size, :size].cpu(), vectors[:size].cpu(), chosen).auroc if size > 1 else None


def consistency(
    model: DialogueModel, dialogues: Sequence[Dialogue], features: Sequence[Features], hardware: Hardware, views: int
) -> pd.DataFrame:
    """A row for each dialogue of two turns or more. Vectors are centred on the mean of all the turns.

    The inconsistency is of A's forward edges, however weak. The AUROC needs a graph with gaps, so it is of the
    edges from 0.5, and only for a model that has learned a whole graph.
    """
    passes = [(batch, outputs) for batch, outputs, _ in model.passes(dialogues, features, hardware)]
    centre = torch.cat([outputs.represented for _, outputs in passes]).mean(dim=0)
    states_centre = torch.cat([batch.turns[:, -1] for batch, _ in passes]).mean(dim=0)
    generator, parts, start = torch.Generator().manual_seed(0), [], 0
    for batch, outputs in passes:
        some = dialogues[start : (start := start + len(batch.mask))]
        graph, vectors = outputs.adjacency.tril(-1), batch.padded(outputs.represented - centre)
        shuffled = torch.rand(batch.mask.shape, generator=generator).to(graph).where(batch.mask, 2).argsort(dim=1)
        cases = {
            "inconsistency": (graph, vectors),
            "controls.shuffled_graph": (graph, mixed := vectors.take_along_dim(shuffled[:, :, None], dim=1)),
            "controls.empty_graph": (torch.zeros_like(graph), vectors),
            "controls.encoder_states": (graph, batch.padded(batch.turns[:, -1] - states_centre)),
        }
        columns = {}
        if model.task == "graph":
            labels, sizes = link_labels(some, graph), batch.mask.sum(dim=1).tolist()
            cases["controls.gold_graph"] = (labels / labels.sum(dim=2, keepdim=True).clamp(min=1), vectors)
            links = graph * batch.matrix(outputs.edges >= 0, batch.cause, batch.effect)
            for name, rows in (
                ("auroc", vectors),
                ("controls.shuffled_graph_auroc", mixed),
            ):
                columns[name] = np.array([_auroc(*one, views) for one in zip(links, rows, sizes, strict=True)], float)
        for name, case in cases.items():
            same_views = torch.Generator().manual_seed(start)
            columns[name] = ordered_inconsistency(*case, batch.mask, views, same_views).numpy(force=True)
        parts.append(pd.DataFrame({"dialogue": [d.id for d in some], **columns})[[len(d.turns) > 1 for d in some]])
    return pd.concat(parts)
