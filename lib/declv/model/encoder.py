"""A pretrained transformer, and its reading of a document's events."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Self

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from declv.cache import Cache, content_key
from declv.document import Document, Event, words_of
from declv.errors import DeclvError
from declv.model.packed import KINDS, PackedPass, Pass
from declv.model.reading import Reading, Window
from declv.model.tokens import Piece, Tokens, tokenize
from declv.pairs import DocumentPairs

_TAPS = (0, 2, 4, 5, 6)
"""In sixths of the encoder's depth: the layers that an event's vector is read from."""
_LARGEST_ENTRY = 5 * 10**8


class Encoder(nn.Module):
    def __init__(self, network: Any, tokenizer: Any, max_tokens: int) -> None:
        super().__init__()
        if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None or tokenizer.pad_token_id is None:
            raise DeclvError(f"{tokenizer.name_or_path} is no encoder of BERT's kind, such as FacebookAI/roberta-base.")
        self.network, self.tokenizer = network, tokenizer
        self.width: int = network.config.hidden_size
        self.heads: int = network.config.num_hidden_layers * network.config.num_attention_heads
        # RoBERTa keeps two positions for padding; two more tokens open and close a sequence.
        self.room: int = min(max_tokens, network.config.max_position_embeddings - 2) - 2
        depth = network.config.num_hidden_layers
        self.taps = sorted({math.ceil(sixths * depth / 6) for sixths in _TAPS})
        self._middle = min(math.ceil(2 * depth / 3), self.taps[-2])
        self.packed = PackedPass(network.base_model, self.taps) if network.config.model_type in KINDS else None
        self.fixed = False
        self.readings: Cache | None = None
        """If set, each document is read once and kept there. Only for a `fixed` encoder."""

    def freeze(self, layers: int | Literal["all"]) -> None:
        if layers == "all":
            self.fixed = True
            self.network.requires_grad_(False).eval()
        elif self.packed and layers < len(self.packed.layers):
            self.packed.freeze(layers)
        elif self.packed:
            raise DeclvError(
                f"train.frozen_layers is {layers}, but the encoder has {len(self.packed.layers)}. Lower it, or say all."
            )
        elif layers:
            raise DeclvError(
                f"train.frozen_layers needs an encoder of one of these kinds: {', '.join(KINDS)}. Set it to 0 or all."
            )

    def forget(self) -> None:
        """Drop what was kept for the next epoch, and keep no more."""
        self.readings = None
        if self.packed:
            self.packed.freeze(0)

    @contextmanager
    def only_reading(self) -> Iterator[None]:
        """With no gradient. Autocast keeps its cast of a weight only if that asks for one, so here all do."""
        frozen = [weight for weight in self.eval().parameters() if not weight.requires_grad]
        try:
            self.requires_grad_()
            with torch.no_grad():
                yield
        finally:
            for weight in frozen:
                weight.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Frozen layers have no dropout."""
        super().train(mode and not self.fixed)
        for module in self.packed.frozen if self.packed else ():
            module.eval()
        return self

    @property
    def device(self) -> torch.device:
        return self.network.device

    def tensor(self, array: Any) -> Tensor:
        return torch.tensor(array, device=self.device)

    def tokenize(self, document: Document) -> Tokens:
        return tokenize(document, self.tokenizer, self.room // 2)

    def _closed(self, piece: Piece) -> np.ndarray:
        return np.concatenate([[self.tokenizer.cls_token_id], piece.ids, [self.tokenizer.sep_token_id]])

    def _padded(self, sequences: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> Iterator[Pass]:
        """Transformers' own pass, for any kind of encoder."""
        self.network.set_attn_implementation("eager")
        for ids, places in zip(sequences, map(self.tensor, wanted), strict=True):
            output = self.network.base_model(self.tensor(ids[None]), output_attentions=True, output_hidden_states=True)
            states = {tap: output.hidden_states[tap][0] for tap in self.taps}
            states[self.taps[-1]] = states[self.taps[-1]].index_select(0, places)
            yield Pass(states, torch.cat([layer.detach()[0, :, places] for layer in output.attentions]).float())

    def _reading(self, group: DocumentPairs, pieces: Sequence[Piece], passes: Iterator[Pass]) -> Reading:
        """An event that a window's edge cuts is pooled from both windows, and paired in the first."""
        sums = torch.zeros(len(group.document.events), len(self.taps) * self.width, device=self.device)
        sizes, windows = np.zeros(len(sums), np.float32), []
        for piece, (states, attention) in zip(pieces, passes, strict=False):
            wanted, members = self.tensor(piece.wanted), self.tensor(piece.members).float()
            tapped = [states[tap].index_select(0, wanted) for tap in self.taps[:-1]] + [states[self.taps[-1]]]
            rows, ends = piece.pairs(group.first, group.second)
            with torch.autocast(self.device.type, enabled=False):
                sums = sums.index_add(0, self.tensor(piece.events), members @ torch.cat(tapped, dim=1).float())
                sizes[piece.events] += piece.members.sum(axis=1)
                if len(rows):
                    # The two tokens that open and close a sequence draw attention that says nothing of the text.
                    gaze = nn.functional.normalize(members, p=1) @ attention[..., 1:-1]
                    spans, tokens = self.tensor(piece.spans), states[self._middle][1:-1].float()
                    windows.append(Window.of(self.tensor(rows), self.tensor(ends), spans, tokens, gaze))
        return Reading((sums / self.tensor(sizes)[:, None]).unflatten(1, (len(self.taps), -1)), windows)

    def _read(self, groups: Sequence[DocumentPairs]) -> list[Reading]:
        pieces = [self.tokenize(group.document).pieces(self.room) for group in groups]
        every = [piece for of_document in pieces for piece in of_document]
        passes = (self.packed or self._padded)(list(map(self._closed, every)), [piece.wanted for piece in every])
        return [self._reading(group, own, passes) for group, own in zip(groups, pieces, strict=True)]

    def _recall(self, group: DocumentPairs, readings: Cache) -> Reading:
        """Each document goes alone, so that its reading doesn't depend on the batch that first held it."""
        document, ends = group.document, (group.first.tolist(), group.second.tolist())
        key = content_key(document.text, document.sentences, [(e.start, e.end) for e in document.events], ends)
        if (data := readings.get(key)) is None:
            data = self._read([group])[0].to_bytes()
            if len(data) <= _LARGEST_ENTRY:
                readings.put([(key, data)])
        return Reading.from_bytes(data, self.device)

    def forward(self, groups: Sequence[DocumentPairs]) -> list[Reading]:
        return [self._recall(group, self.readings) for group in groups] if self.readings else self._read(groups)

    def event_vectors(self, group: DocumentPairs) -> Tensor:
        """The mean last state of each event's tokens."""
        return self([group])[0].events[:, -1]

    def _read_words(self, sentences: Sequence[str]) -> Tensor:
        pieces, count = [], 0
        for text in sentences:
            if words := tuple(Event(str(number), *span) for number, span in enumerate(words_of(text))):
                tokens = self.tokenize(Document("", text, ((0, len(text)),), words))
                pieces += [(piece, piece.events + count) for piece in tokens.pieces(self.room)]
                count += len(words)
        sums, sizes = torch.zeros(count, self.width, device=self.device), np.zeros(count, np.float32)
        sequences = [self._closed(piece) for piece, _ in pieces]
        if self.packed:
            passes = self.packed.states(sequences, self._middle)
        else:
            passes = (one.states[self._middle] for one in self._padded(sequences, [p.wanted for p, _ in pieces]))
        for (piece, rows), states in zip(pieces, passes, strict=False):
            with torch.autocast(self.device.type, enabled=False):
                sums[self.tensor(rows)] += self.tensor(piece.members).float() @ states[piece.wanted].float()
            sizes[rows] += piece.members.sum(axis=1)
        return (sums / self.tensor(sizes)[:, None]).half()

    def words(self, sentences: Sequence[str]) -> Tensor:
        """The mean state of each word's tokens in a middle layer, in float16. Each sentence is read on its own."""
        if not self.readings:
            return self._read_words(sentences)
        if (data := self.readings.get(key := content_key(sentences, list(map(words_of, sentences))))) is None:
            data = save({"words": self._read_words(sentences)})
            if len(data) <= _LARGEST_ENTRY:
                self.readings.put([(key, data)])
        return load(data)["words"].to(self.device)
