"""What a pretrained transformer makes of a dialogue's turns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from declv.cache import Cache, content_key
from declv.dialogue.turns import Dialogue, Turn
from declv.document import Document, Event
from declv.hardware import Hardware
from declv.model import lora
from declv.model.encoder import Encoder
from declv.model.reading import CLUES_A_HEAD, Reading
from declv.pairs import DocumentPairs
from declv.pretrained import load_weights, loading, pinned
from declv.sections.dialogue import TurnEncoderParams

_MAX_TOKENS = 512
_DIALOGUES_AT_ONCE = 32


class Features(NamedTuple):
    turns: Tensor
    """The mean state of each turn's tokens in a few layers; shape (turns, layers, width)."""
    clues: Tensor
    """The attention between the turns of each of `turn_pairs`. It has no columns if turns are read one by one."""


def turn_pairs(turns: int, reach: int) -> np.ndarray:
    """Each earlier and later turn at most `reach` apart; shape (2, pairs)."""
    earlier, later = np.triu_indices(turns, 1)
    return np.stack([earlier, later])[:, later - earlier <= reach]


def _group(turns: Sequence[Turn], reach: int) -> DocumentPairs:
    """A turn is a sentence and an event. Speakers' names are left out, so a model can't learn them by heart."""
    texts = [turn.text.strip() for turn in turns]
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    spans = tuple((start, start + len(text)) for start, text in zip(starts, texts, strict=False))
    document = Document("", "\n".join(texts), spans, tuple(Event(str(n), *span) for n, span in enumerate(spans)))
    earlier, later = turn_pairs(len(turns), reach)
    return DocumentPairs(document, np.arange(len(earlier)), earlier, later)


def _clues(reading: Reading, pairs: int, heads: int) -> Tensor:
    """Two turns in different windows of a long dialogue have none."""
    clues = reading.events.new_zeros(pairs, CLUES_A_HEAD * heads)
    for window in reading.windows:
        clues[window.rows] = window.clues
    return clues


class TurnEncoder:
    """The network is loaded only if `cache` lacks a dialogue."""

    def __init__(
        self, params: TurnEncoderParams, revision: str, adapters: dict[str, Tensor], cache: Cache | None = None
    ) -> None:
        self.params, self.revision, self.adapters, self._cache = params, revision, adapters, cache

    @cached_property
    def encoder(self) -> Encoder:
        name, commit = self.params.model, pinned(self.params.model, self.revision)
        network = load_weights(AutoModel, name, commit)
        lora.restore(network, self.adapters)
        with loading(name):
            return Encoder(network, AutoTokenizer.from_pretrained(name, revision=commit), _MAX_TOKENS)

    def __call__(self, dialogues: Sequence[Dialogue]) -> list[Features]:
        """With a gradient, and no cache."""
        reach, sizes = self.params.reach, [len(dialogue.turns) for dialogue in dialogues]
        if self.params.context:
            readings = self.encoder(groups := [_group(dialogue.turns, reach) for dialogue in dialogues])
            heads = self.encoder.heads
            return [Features(r.events, _clues(r, len(group), heads)) for r, group in zip(readings, groups, strict=True)]
        readings = self.encoder([_group([turn], 0) for dialogue in dialogues for turn in dialogue.turns])
        parts = torch.cat([reading.events for reading in readings]).split(sizes)
        return [Features(turns, turns.new_zeros(turn_pairs(len(turns), reach).shape[1], 0)) for turns in parts]

    def _read_new(self, dialogues: dict[str, Dialogue], hardware: Hardware) -> Iterator[tuple[str, bytes]]:
        with self.encoder.to(hardware.device).only_reading(), hardware.autocast():
            keys = iter(tqdm(dialogues, "Reading", unit="dialogue", delay=2, leave=False))
            while some := list(islice(keys, _DIALOGUES_AT_ONCE)):
                read = self([dialogues[key] for key in some])
                data = [save({name: part.half().cpu() for name, part in one._asdict().items()}) for one in read]
                if self._cache:
                    self._cache.put(zip(some, data, strict=True))
                yield from zip(some, data, strict=True)

    def read(self, dialogues: Sequence[Dialogue], hardware: Hardware) -> list[Features]:
        """In float16, on the CPU."""
        keys = [content_key([turn.text for turn in dialogue.turns]) for dialogue in dialogues]
        found = self._cache.find({key: key for key in keys}) if self._cache else {}
        if missing := {key: dialogue for key, dialogue in zip(keys, dialogues, strict=True) if key not in found}:
            found.update(self._read_new(missing, hardware))
        features = {key: Features(**load(found.pop(key))) for key in list(found)}
        return [features[key] for key in keys]
