"""The LLM's graphs against the gold ones, pooled over labelled pairs, with intervals over openings."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from declv.dialogue.llm.graphs import gold_graph, labelled
from declv.dialogue.llm.loop import Outcome
from declv.evaluation.bootstrap import draws, interval


def _counts(called: np.ndarray, gold: np.ndarray) -> list[int]:
    return [(called & gold).sum(), called.sum(), gold.sum()]


def _f1(counts: np.ndarray) -> np.ndarray:
    hits, called, causal = counts.T
    return 2 * hits / np.maximum(called + causal, 1)


def agreement(related: np.ndarray, gold: np.ndarray) -> dict[str, Any] | None:
    """Sim_r against the gold graphs' dependence. The loop pulls towards Sim_r, right or wrong."""
    if not len(gold):
        return None
    return {
        "pairs": len(gold),
        "accuracy": float((related == gold).mean()),
        "f1": float(_f1(np.array(_counts(related, gold)))),
        "related_share": float(related.mean()),
        "gold_share": float(gold.mean()),
    }


def score(outcomes: list[Outcome], resamples: int) -> dict[str, Any]:
    scored = [(outcome, known) for outcome in outcomes if (known := labelled(outcome.dialogue)).any()]

    def counts(graph: Callable[[Outcome], np.ndarray]) -> np.ndarray:
        return np.array([_counts(graph(each)[known], gold_graph(each.dialogue)[known]) for each, known in scored])

    def f1(table: np.ndarray) -> float:
        return float(_f1(table.sum(axis=0)))

    last, first = counts(lambda each: each.graph(-1)), counts(lambda each: each.graph(0))
    openings, units = np.unique([outcome.dialogue.opening for outcome, _ in scored], return_inverse=True)
    weights, (hits, called, causal) = draws(len(openings), resamples)[:, units], last.sum(axis=0).tolist()
    rounds = Counter(len(outcome.graphs) for outcome in outcomes)
    return {
        "precision": hits / max(called, 1),
        "recall": hits / max(causal, 1),
        "f1": f1(last),
        "f1_interval": interval(_f1(weights @ last)),
        "first_round_f1": f1(first),
        "gain": {"f1": f1(last) - f1(first), **interval(_f1(weights @ last) - _f1(weights @ first))},
        "baseline_f1": {
            "every_pair": f1(counts(lambda each: labelled(each.dialogue))),
            "turn_before": f1(counts(lambda each: np.eye(len(each.dialogue.turns), k=-1, dtype=bool))),
        },
        "dialogues": len(outcomes),
        "pairs": sum(int(known.sum()) for _, known in scored),
        "stops": dict(sorted(Counter(outcome.stop for outcome in outcomes).items())),
        "rounds": {str(number): rounds[number] for number in sorted(rounds)},
    }


def answer_rows(outcomes: list[Outcome]) -> pd.DataFrame:
    """Every turn with each earlier one, labelled or not."""
    parts = []
    for outcome in outcomes:
        effect, cause = pairs = np.tril_indices(len(outcome.dialogue.turns), -1)
        links = {"causal": outcome.graph(-1)[pairs], "first_causal": outcome.graph(0)[pairs]}
        ending = {"rounds": len(outcome.graphs), "stop": outcome.stop}
        parts.append({"dialogue": outcome.dialogue.id, "cause": cause + 1, "effect": effect + 1} | links | ending)
    return pd.concat(map(pd.DataFrame, parts))
