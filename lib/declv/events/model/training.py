"""Trains one fold's model."""

from pathlib import Path

import pandas as pd
import torch

from declv.errors import notice
from declv.events.data.pairs import Corpus
from declv.events.model.finder import train_finder
from declv.events.model.objective import Objective, dev_figures
from declv.events.model.scorer import Scorer
from declv.events.model.shared import SharedScorer
from declv.events.model.thresholds import Thresholds
from declv.events.model.trained import Model, new_scorer
from declv.io.bundled import SHIPPED
from declv.io.cache import Cache
from declv.nn import lora
from declv.nn.features import Scaler
from declv.nn.hardware import Hardware
from declv.nn.loop import Progress, Schedule, fit
from declv.nn.pretrained import revision
from declv.params.schema import Params

VERSION = 2
"""A part of the key of checkpoints. Raise it when a change to the code changes training."""
_SEEDS_APART = 1_000_003
"""So that runs with nearby seeds share no head."""


def trainable_scorer(params: Params, cache: Cache | None = None, start: Model | None = None) -> Scorer:
    """Builds a scorer to train, from `start` if given. A frozen encoder caches its outputs in `cache`, or in memory."""
    torch.manual_seed(params.seed)
    scorer = new_scorer(params.model, start.pretrained if start else None)
    if start:
        scorer.load_state_dict(start.scorer.state_dict())
    scorer.encoder.network.get_input_embeddings().requires_grad_(not params.train.freeze_embeddings)
    scorer.encoder.freeze(params.train.frozen_layers)
    if scorer.encoder.fixed:
        scorer.encoder.cache = cache or Cache(Path(":memory:"))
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
    cache: Cache | None = None,
) -> tuple[Model, list[dict[str, float]]]:
    """Returns the trained model, with epoch and thresholds chosen on `dev`, and each epoch's metrics."""
    start = Model.load(SHIPPED) if params.train.from_shipped else None
    settings, cache = params.train, cache or Cache(Path(":memory:"))
    schedule = Schedule(settings.epochs, settings.warmup, settings.decay, settings.weight_decay, settings.tolerance)
    checkpoints = [checkpoint, *(checkpoint.with_suffix(f".{head}") for head in range(1, settings.heads))]

    def trained(head: int) -> tuple[Objective, Progress]:
        own = params.model_copy(update={"seed": params.seed + head * _SEEDS_APART})
        task = Objective(trainable_scorer(own, cache, start), corpus, train, dev, triplets, own).to(hardware.device)
        # A trained head keeps the feature scalers that it was trained with.
        if not start:
            with task.scorer.encoder.inference(), hardware.autocast():
                task.scorer.prepare(corpus.by_document(train))
        return task, fit(task, schedule, hardware, own.seed, checkpoints[head])

    task, progress = trained(0)
    if isinstance(scorer := task.scorer, SharedScorer):
        for head in range(1, settings.heads):
            notice(f"Head {head + 1} of {settings.heads}")
            scorer.add_peer(trained(head)[0].scorer)
    adapters = start.adapters if start else lora.merge(scorer.encoder.network)
    centre = Scaler(scorer.width)
    with torch.no_grad(), hardware.autocast():
        scored = task.predict_dev()
        for group in corpus.by_document(dev):
            centre.add(scorer.event_vectors(group))
    seen, held_out = ([group.document for group in corpus.by_document(part)] for part in (train, dev))
    finder = start.finder if start else None
    finder, found = train_finder(scorer.encoder, seen, held_out, params.finder, hardware, params.seed, finder)
    scorer.encoder.drop_caches()
    chosen = progress.history[progress.chosen_epoch - 1] | dev_figures(scored, settings.threshold) | found
    # The prompt scorer also trains the network's own head, which no adapter holds.
    small = scorer.encoder.fixed or (bool(adapters) and params.model.scorer == "shared")
    pretrained = start.pretrained if start else revision(params.model.encoder)
    model = Model(
        scorer=scorer,
        energy=task.energy,
        finder=finder,
        centre=centre,
        thresholds=Thresholds.choose(scored, settings.threshold),
        reach=int(train["distance"].max()),
        params=params.model,
        energy_params=params.energy,
        training={"pairs": len(train), "hardware": str(hardware), "from_shipped": bool(start), **chosen},
        pretrained=pretrained if small else None,
        adapters=adapters if small else {},
    )
    for done in checkpoints[1:]:
        done.unlink()
    return model, progress.history
