"""Trains one fold's model."""

from pathlib import Path

import pandas as pd
import torch

from declv.config import Params
from declv.hardware import Hardware
from declv.model import lora
from declv.model.loop import Schedule, fit
from declv.model.objective import Objective
from declv.model.scorer import Scorer
from declv.model.thresholds import Thresholds
from declv.model.trained import Model, new_scorer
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
    task = Objective(scorer, corpus, train, dev, triplets, params)
    schedule = Schedule(settings.epochs, settings.warmup, settings.decay, settings.weight_decay, settings.tolerance)
    progress = fit(task, schedule, hardware, params.seed, checkpoint)
    lora.merge(scorer)
    scorer.encoder.freeze(0)
    with hardware.autocast():
        thresholds = Thresholds.choose(task.predict_dev())
    training = {"pairs": len(train), "hardware": str(hardware), **progress.history[progress.chosen_epoch - 1]}
    return Model(scorer, task.energy, thresholds, params.model, params.energy, training), progress.history
