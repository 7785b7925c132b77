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


def consistency(
    model: DialogueModel, dialogues: Sequence[Dialogue], features: Sequence[Features], hardware: Hardware, views: int
) -> pd.DataFrame:
    """A row for each dialogue of two turns or more. Vectors are centred on the mean of all the turns.

    The inconsistency is of the graph as the autoencoder uses it. The AUROC needs a graph with gaps, so it is of the
    edges from 0.5, and only for a model that has learned a whole graph.
    """
    passes = [(batch, outputs) for batch, outputs, _ in model.passes(dialogues, features, hardware)]
    centre = torch.cat([outputs.represented for _, outputs in passes]).mean(dim=0)
    pretrained_centre = torch.cat([batch.turns[:, -1] for batch, _ in passes]).mean(dim=0)
    generator, parts, start = torch.Generator().manual_seed(0), [], 0
    for batch, outputs in passes:
        some = dialogues[start : (start := start + len(batch.mask))]
        graph, vectors = outputs.adjacency.tril(-1), batch.padded(outputs.represented - centre)
        shuffled = torch.rand(batch.mask.shape, generator=generator).to(graph).where(batch.mask, 2).argsort(dim=1)
        cases = {
            "inconsistency": (graph, vectors),
            "controls.shuffled_graph": (graph, vectors.take_along_dim(shuffled[:, :, None], dim=1)),
            "controls.empty_graph": (torch.zeros_like(graph), vectors),
            "controls.encoder_states": (graph, batch.padded(batch.turns[:, -1] - pretrained_centre)),
        }
        columns = {}
        if model.task == "graph":
            labels, sizes = link_labels(some, graph), batch.mask.sum(dim=1).tolist()
            cases["controls.gold_graph"] = (labels / labels.sum(dim=2, keepdim=True).clamp(min=1), vectors)
            links = graph * batch.matrix(outputs.edges >= 0, batch.cause, batch.effect)
            aurocs = [
                measure(a[:n, :n].cpu(), x[:n].cpu(), choose_views(n, views, generator)).auroc if n > 1 else None
                for a, x, n in zip(links, vectors, sizes, strict=True)
            ]
            columns["auroc"] = np.array(aurocs, np.float64)
        for name, case in cases.items():
            columns[name] = ordered_inconsistency(*case, batch.mask, views, generator).numpy(force=True)
        rows = pd.DataFrame({"dialogue": [dialogue.id for dialogue in some], **columns})
        parts.append(rows[[len(dialogue.turns) > 1 for dialogue in some]])
    return pd.concat(parts)
