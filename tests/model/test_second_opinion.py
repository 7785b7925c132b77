from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from builders import document
from declv.config import ModelParams, parse_params
from declv.errors import DeclvError
from declv.model.second_opinion import SecondOpinion, carried, coreferent
from declv.model.trained import Model
from declv.model.training import train_model
from declv.pairs import Corpus, document_pairs

STORY = "The {storm} {cut} power and {closed} roads. The {gale} {eased}. Then the {outage} {ended}."
CHAINS = {0: "storm", 3: "storm", 1: "cut", 5: "cut"}
PAIRS = document_pairs(document(STORY, chains=CHAINS), None)
NO_TRIPLETS = pd.DataFrame(columns=["query", "positive", "negative"], dtype=int)


def test_only_events_that_name_the_same_chain_are_coreferent():
    assert np.column_stack([PAIRS.first, PAIRS.second])[coreferent([PAIRS])].tolist() == [[0, 3], [1, 5]]


@pytest.mark.parametrize("seed", range(5))
def test_a_carried_link_is_the_likeliest_path_through_one_sentence(seed):
    link, same_event = np.random.default_rng(seed).random((2, len(PAIRS))) ** 3
    rows = {frozenset(ends): row for row, ends in enumerate(zip(PAIRS.first, PAIRS.second, strict=True))}

    def same(a, b):
        return 1.0 if a == b else same_event[rows[frozenset((a, b))]]

    def linked(a, b):
        return a != b and link[row := rows[frozenset((a, b))]] * (PAIRS.distance[row] == 0)

    expected = [
        max(same(a, c) * linked(c, d) * same(d, b) for c, d in product(range(7), repeat=2))
        for a, b in zip(PAIRS.first, PAIRS.second, strict=True)
    ]
    assert carried(PAIRS, link, same_event) == pytest.approx(expected)


def test_scores_blend_the_scorer_with_one_regression_a_scope_and_then_with_carried_links():
    rng, groups = np.random.default_rng(0), [PAIRS] * 20
    clues = rng.normal(3, [1, 5, 0.1, 2], (20 * len(PAIRS), 4)).astype(np.float32)
    causal, across = clues[:, 0] + rng.normal(size=len(clues)) > 3.5, np.tile(PAIRS.distance > 0, 20)
    logits = rng.normal(size=len(clues)).astype(np.float32)
    opinion = SecondOpinion(1, ModelParams(attention_share=0.3, coreference_share=0.6))
    opinion.fit(groups, clues, causal)

    def regression(rows, labels):
        return make_pipeline(StandardScaler(), LogisticRegression(C=0.01)).fit(clues[rows], labels[rows])

    vote = np.where(across, *(regression(rows, causal).decision_function(clues) for rows in (across, ~across)))
    blend = 1 / (1 + np.exp(-0.7 * logits - 0.3 * vote))
    same_event = regression(slice(None), coreferent(groups)).predict_proba(clues)[:, 1]
    paths = np.concatenate(list(map(carried, groups, np.split(blend, 20), np.split(same_event, 20))))
    found = opinion(groups, torch.tensor(logits), torch.tensor(clues))
    assert found == pytest.approx(np.where(across, 0.4 * blend + 0.6 * paths, blend), abs=1e-4)


def trained(tiny, cpu, folder, chains):
    corpus = Corpus.of([document(STORY, [(0, 1), (0, 5)], name, chains) for name in ("a", "b")])
    params = parse_params({"model": {"encoder": tiny["encoder"], "coreference_share": 0.5}, "train": {"epochs": 1}})
    parts = corpus.pairs_in(["a"]), corpus.pairs_in(["b"])
    return train_model(corpus, *parts, NO_TRIPLETS, params, cpu, folder / "checkpoint")[0]


def test_coreference_is_saved_and_gold_chains_change_no_prediction(tiny, cpu, tmp_path):
    model = trained(tiny, cpu, tmp_path, CHAINS)
    model.save(tmp_path / "model")
    expected = model.predict([PAIRS], cpu)
    assert Model.load(tmp_path / "model").predict([document_pairs(document(STORY), None)], cpu).equals(expected)
    assert not replace(model, opinion=None).predict([PAIRS], cpu).equals(expected)


def test_coreference_with_no_chains_to_learn_from_is_refused(tiny, cpu, tmp_path):
    with pytest.raises(DeclvError, match="Give coreferent events the same `chain`"):
        trained(tiny, cpu, tmp_path, {})
