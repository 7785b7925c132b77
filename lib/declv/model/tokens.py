"""A document as tokens, cut into windows that an encoder can take."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from declv.document import Document


@dataclass(frozen=True)
class Piece:
    """A window's tokens, and the events that reach into it."""

    ids: np.ndarray
    events: np.ndarray
    """Their numbers in the document."""
    spans: np.ndarray
    """Their tokens in the window."""
    begins: np.ndarray
    """Whether each begins in it."""

    @cached_property
    def _inside(self) -> np.ndarray:
        places = np.arange(len(self.ids))
        return (places >= self.spans[:, :1]) & (places < self.spans[:, 1:])

    @cached_property
    def wanted(self) -> np.ndarray:
        """The places of the events' tokens, once a token opens the sequence."""
        return np.flatnonzero(self._inside.any(axis=0)) + 1

    @cached_property
    def members(self) -> np.ndarray:
        """Which of those tokens each event has; shape (events, wanted)."""
        return self._inside[:, self.wanted - 1]

    def pairs(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which pairs have both events begin here, and the places of those in `events`."""
        ends = np.stack([first, second])
        rows = np.flatnonzero(np.isin(ends, self.events[self.begins]).all(axis=0))
        return rows, np.searchsorted(self.events, ends[:, rows])


@dataclass(frozen=True)
class Tokens:
    """The sentences that hold an event, end to end. Spans count tokens, end exclusive, a row for each event."""

    ids: np.ndarray
    events: np.ndarray
    sentences: np.ndarray

    def windows(self, room: int) -> list[np.ndarray]:
        """Cut `ids` into nearly equal parts of at most `room`, between sentences where one ends in reach."""
        ends, cuts = np.unique(self.sentences[:, 1]).tolist(), [0]
        while (left := len(self.ids) - cuts[-1]) > room:
            aim = cuts[-1] + left // math.ceil(left / room)
            in_reach = ends[bisect_right(ends, cuts[-1]) : bisect_right(ends, cuts[-1] + room)]
            cuts.append(min((abs(end - aim), end) for end in in_reach or [aim])[1])
        return np.split(self.ids, cuts[1:])

    def pieces(self, room: int) -> list[Piece]:
        """The windows that hold a token of an event."""
        pieces, start = [], 0
        for ids in self.windows(room):
            spans = (self.events - start).clip(0, len(ids))
            if len(events := np.flatnonzero(spans[:, 1] > spans[:, 0])):
                pieces.append(Piece(ids, events, spans[events], self.events[events, 0] >= start))
            start += len(ids)
        return pieces


def _squeezed(text: str) -> tuple[str, np.ndarray]:
    """Put one space before each word, so that line breaks change no token. Also give each character's new offset."""
    solid = ~np.fromiter(map(str.isspace, text), bool, len(text))
    starts_word = solid & ~np.concatenate([[False], solid[:-1]])
    return " " + " ".join(text.split()), np.cumsum(solid.astype(np.int64) + starts_word) - solid


def _sentence(text: str, characters: np.ndarray, tokenizer: Any, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """A sentence's token ids, and the token spans of the events at `characters`."""
    plain, moved = _squeezed(text)
    encoded = tokenizer(plain, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True)
    ids = np.array(encoded["input_ids"] or [tokenizer.unk_token_id])
    offsets = np.array(encoded["offset_mapping"] or [(0, 0)])
    # An event whose characters the tokenizer drops takes the next token.
    first = np.searchsorted(offsets[:, 1], moved[characters[:, 0]], "right").clip(max=len(ids) - 1)
    last = np.searchsorted(offsets[:, 0], moved[characters[:, 1] - 1], "right").clip(min=first + 1)

    near = np.zeros(len(ids), dtype=bool)
    for start, end in zip(first, last, strict=True):
        near[max(0, start - reach) : end + reach] = True
    return ids[near], np.concatenate([[0], near.cumsum()])[np.stack([first, last], axis=1)]


def tokenize(document: Document, tokenizer: Any, reach: int) -> Tokens:
    """Tokens more than `reach` from every event of their sentence are left out. The document must have an event."""
    ids, events, sentences, length = [], [], [], 0
    for number, members in groupby(zip(document.sentence_of, document.events, strict=True), key=lambda item: item[0]):
        start, end = document.sentences[number]
        characters = np.array([(event.start, event.end) for _, event in members]) - start
        tokens, spans = _sentence(document.text[start:end], characters, tokenizer, reach)
        ids.append(tokens)
        events.append(spans + length)
        sentences += [(length, length + len(tokens))] * len(spans)
        length += len(tokens)
    return Tokens(np.concatenate(ids), np.concatenate(events), np.array(sentences))
