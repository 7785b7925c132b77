"""The dependence that a dialogue's graph implies in each view (steps 2 and 4 of the loop).

A graph is a square array of flags: `graph[effect, cause]`, with turns counted from 0 and the cause first.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from declv.dialogue.turns import Dialogue
from declv.sections.dialogue_llm import DialogueLlmParams

View = tuple[int, int]
"""The two turns that do(i, j) removes."""
Relatedness = dict[View, np.ndarray]
"""Sim_r: flags between the turns that each view keeps."""


@dataclass(frozen=True)
class Conflict:
    view: View
    turns: tuple[int, int]
    related: bool
    """What Sim_r says of the two turns. The graph says the opposite."""


def gold_graph(dialogue: Dialogue) -> np.ndarray:
    """Without the causes that are the turn itself, or a later one."""
    graph = np.zeros((len(dialogue.turns),) * 2, bool)
    for effect, turn in enumerate(dialogue.turns):
        graph[effect, list(turn.causes or ())] = True
    return np.tril(graph, -1)


def labelled(dialogue: Dialogue) -> np.ndarray:
    """The pairs that can be scored: a turn whose causes are labelled, and any earlier one."""
    known = np.array([turn.causes is not None for turn in dialogue.turns])
    return np.tri(len(known), k=-1, dtype=bool) & known[:, None]


def views_of(dialogue: Dialogue, params: DialogueLlmParams) -> list[View]:
    """None below four turns, where a view would keep no pair."""
    import torch

    from declv.consistency.views import choose_views

    if len(dialogue.turns) < 4:
        return []
    generator = torch.Generator().manual_seed(zlib.crc32(f"{params.seed} {dialogue.id}".encode()))
    return sorted((i, j) for i, j in choose_views(len(dialogue.turns), params.max_views, generator).tolist())


def kept(size: int, view: View) -> list[int]:
    return [turn for turn in range(size) if turn not in view]


def without(matrix: np.ndarray, view: View) -> np.ndarray:
    return np.delete(np.delete(matrix, view, 0), view, 1)


def dependence(graph: np.ndarray, view: View) -> np.ndarray:
    """Sim_s != 0: which of the kept turns have a path between them, or a common cause."""
    links = without(graph, view)
    ancestors = np.eye(len(links), dtype=bool)
    for turn, causes in enumerate(links):
        ancestors[turn] |= ancestors[causes].any(axis=0)
    return np.tril(ancestors @ ancestors.T, -1)


def conflicts(graph: np.ndarray, relatedness: Relatedness) -> list[Conflict]:
    """Those between the nearest turns come first: a wrong link there upsets the more distant pairs too."""
    found = []
    for view, related in relatedness.items():
        turns = kept(len(graph), view)
        for later, earlier in np.argwhere(np.tril(dependence(graph, view) != related, -1)):
            found.append(Conflict(view, (turns[earlier], turns[later]), bool(related[later, earlier])))
    return sorted(found, key=lambda conflict: (conflict.turns[1] - conflict.turns[0], conflict.turns, conflict.view))
