"""Trains one fold's model."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from declv.config import Params
from declv.hardware import Hardware
from declv.model import lora
from declv.model.loop import Schedule, fit
from declv.model.objective import Objective, dev_figures
from declv.model.scorer import Scorer
from declv.model.second_opinion import check_chains
from declv.model.thresholds import Thresholds
from declv.model.trained import Model, new_opinion, new_scorer
from declv.pairs import Corpus


def trainable_scorer(params: Params) -> Scorer:
    torch.manual_seed(params.seed)
    scorer = new_scorer(params.model)
    scorer.encoder.network.get_input_embeddings().requires_grad_(not params.train.freeze_embeddings)
    scorer.encoder.freeze(params.train.frozen_layers)
    if params.train.lora_rank:
        lora.adapt(scorer.encoder.network.base_model, params.train.lora_rank)
    return scorer


def train_model(
    corpus: Corpus,
    train: pd.DataFrame,
    dev: pd.DataFrame,
    triplets: pd.DataFrame,
    params: Params,
    hardware: Hardware,
    checkpoint: Path,
) -> tuple[Model, list[dict[str, float]]]:
    """The model, with its epoch and thresholds chosen on `dev`, and a row of figures for each epoch."""
    scorer, settings = trainable_scorer(params), params.train
    opinion, groups = new_opinion(scorer, params.model), corpus.by_document(train)
    if opinion:
        check_chains(groups, params.model)
    task = Objective(scorer, corpus, train, dev, triplets, params)
    schedule = Schedule(settings.epochs, settings.warmup, settings.decay, settings.weight_decay, settings.tolerance)
    progress = fit(task, schedule, hardware, params.seed, checkpoint)
    lora.merge(scorer)
    with hardware.autocast():
        if opinion:
            causal = train.set_index("pair")["causal"][np.concatenate([group.ids for group in groups])].to_numpy()
            opinion.to(hardware.device).fit(groups, scorer.clues(groups), causal)
        scored = task.predict_dev(opinion)
    scorer.encoder.freeze(0)
    chosen = progress.history[progress.chosen_epoch - 1] | dev_figures(scored)
    training = {"pairs": len(train), "hardware": str(hardware), **chosen}
    model = Model(scorer, opinion, task.energy, Thresholds.choose(scored), params.model, params.energy, training)
    return model, progress.history
