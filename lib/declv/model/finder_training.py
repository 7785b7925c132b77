"""Trains the event finder on a finished encoder, which it leaves as it is: link scores don't depend on it."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch import Tensor
from tqdm import tqdm

from declv.config import FinderParams
from declv.document import Document, Span
from declv.hardware import Hardware
from declv.model.encoder import Encoder
from declv.model.finder import OUTSIDE, EventFinder, Sentence
from declv.model.loop import Schedule, Task, new_optimizer, run_epoch
from declv.model.thresholds import best_threshold

_WORDS_A_STEP = 256
_LEARNING_RATE = 1e-3
_WEIGHT_DECAY = 0.5

_Words = tuple[Tensor, Tensor]
"""States and tags."""


def _sentences(document: Document, every: bool) -> list[Sentence]:
    events: list[list[Span]] = [[] for _ in document.sentences]
    for event, number in zip(document.events, document.sentence_of, strict=True):
        start = document.sentences[number][0]
        events[number].append((event.start - start, event.end - start))
    spans = zip(document.sentences, events, strict=True)
    return [Sentence(document.text[start:end], own) for (start, end), own in spans if own or every]


def _words(encoder: Encoder, documents: Sequence[Document], every: bool, hardware: Hardware) -> _Words:
    states, tags = [], []
    with encoder.only_reading(), hardware.autocast():
        for document in tqdm(documents, "Reading words", unit="document", delay=2, leave=False):
            sentences = _sentences(document, every)
            states.append(encoder.words([sentence.text for sentence in sentences]))
            tags += [sentence.tags() for sentence in sentences]
    return torch.cat(states), encoder.tensor(np.concatenate(tags))


class _Tagging(Task):
    def __init__(self, finder: EventFinder, train: _Words, dev: _Words) -> None:
        super().__init__()
        self.finder, self._train, self._dev = finder, train, dev

    def learning_rate(self, parameter: str) -> float:
        return _LEARNING_RATE

    def batches(self, epoch: int, rng: np.random.Generator) -> Sequence[Tensor]:
        return torch.from_numpy(rng.permutation(len(self._train[1]))).split(_WORDS_A_STEP)

    def loss(self, batch: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        states, tags = self._train
        return torch.nn.functional.cross_entropy(self.finder(states[batch]), tags[batch]), {}

    def validate(self) -> dict[str, float]:
        """Also sets the finder's threshold."""
        states, tags = self._dev
        gold, scores = (tags != OUTSIDE).cpu(), 1 - self.finder(states).softmax(dim=1)[:, OUTSIDE].cpu()
        self.finder.threshold.fill_(threshold := best_threshold(gold, scores) if gold.any() else 0.5)
        return {"dev_event_word_f1": float(f1_score(gold, scores >= threshold, zero_division=0))}


def _new_finder(states: Tensor) -> EventFinder:
    """A random one, which standardises its inputs by `states`."""
    finder = EventFinder(states.shape[1])
    for part in states.split(10_000):
        finder.scaler.add(part)
    return finder


def train_finder(
    encoder: Encoder,
    train: Sequence[Document],
    dev: Sequence[Document],
    params: FinderParams,
    hardware: Hardware,
    seed: int,
    start: EventFinder | None = None,
) -> tuple[EventFinder, dict[str, float]]:
    """The finder, with its threshold chosen on `dev`, and its figure there. It is `start`, if given."""
    seen, held_out = (_words(encoder, part, params.every_sentence, hardware) for part in (train, dev))
    torch.manual_seed(seed)
    task = _Tagging(start or _new_finder(seen[0]), seen, held_out).to(hardware.device)
    schedule = Schedule(params.epochs, 0.1, True, _WEIGHT_DECAY, 0.0)
    optimizer = new_optimizer(task, schedule.weight_decay)
    for epoch in range(schedule.epochs):
        run_epoch(task, optimizer, schedule, hardware, seed, epoch)
    with torch.no_grad():
        return task.finder, task.eval().validate()
