"""A pass of a BERT-like network over sequences laid end to end, which computes nothing that the events don't need."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

KINDS = ("bert", "roberta", "xlm-roberta")
_PACK_TOKENS = 1024
_KEPT_BYTES = 2 * 10**9


class Reading(NamedTuple):
    states: Tensor
    """The sequences' states, end to end."""
    attention: list[Tensor]
    """For each sequence, the attention among its wanted tokens, with no gradient; shape (heads, wanted, wanted)."""


def _layer(layer: Any, states: Tensor, lengths: list[int], wanted: Sequence[Tensor], last: bool = False) -> Reading:
    """The next `states` of sequences with these `lengths`; from the `last` layer, only those at the `wanted` places."""
    attention, asking, counts = layer.attention.self, states, lengths
    if last:
        chosen = [rows.index_select(0, places) for rows, places in zip(states.split(lengths), wanted, strict=True)]
        asking, counts = torch.cat(chosen), list(map(len, wanted))

    def by_sequence(rows: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
        return rows.unflatten(1, (attention.num_attention_heads, -1)).transpose(0, 1)[None].split(sizes, dim=2)

    queries = by_sequence(attention.query(asking), counts)
    keys, values = by_sequence(attention.key(states), lengths), by_sequence(attention.value(states), lengths)
    dropout, mixed, weights = attention.dropout.p if layer.training else 0.0, [], []
    for query, key, value, places in zip(queries, keys, values, wanted, strict=True):
        mixed.append(
            nn.functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)[0].transpose(0, 1)
        )
        with torch.no_grad():
            logits = (query[0] if last else query[0, :, places]) @ key[0].mT
            weights.append((logits.float() * key.shape[-1] ** -0.5).softmax(dim=-1)[..., places])
    return Reading(layer.feed_forward_chunk(layer.attention.output(torch.cat(mixed).flatten(1), asking)), weights)


def _joined(readings: Sequence[Reading]) -> Reading:
    return Reading(torch.cat([r.states for r in readings]), [weights for r in readings for weights in r.attention])


class PackedPass:
    """There is no padding, the last layer runs on the wanted tokens alone, and frozen layers run once a sequence."""

    def __init__(self, network: Any) -> None:
        self._embeddings, self.layers = network.embeddings, list(network.encoder.layer)
        self.freeze(0)

    def freeze(self, layers: int) -> None:
        """Fix the embeddings and the lowest `layers`, if any, and keep their output. 0 forgets what was kept."""
        self._count, self._room = layers, _KEPT_BYTES
        self._kept: dict[tuple[bytes, bytes], Reading] = {}
        self.frozen: list[nn.Module] = [self._embeddings, *self.layers[:layers]] if layers else []
        for module in self.frozen:
            module.requires_grad_(False).eval()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self._embeddings.LayerNorm.weight.device)

    def _through(self, layers: Sequence[Any], reading: Reading, lengths: list[int], wanted: list[Tensor]) -> Reading:
        states, found = reading.states, [reading.attention]
        for layer in layers:
            states, weights = _layer(layer, states, lengths, wanted, layer is self.layers[-1])
            found.append(weights)
        return Reading(states, [torch.cat(of_sequence) for of_sequence in zip(*found, strict=True)])

    def _lower(self, ids: np.ndarray, places: np.ndarray) -> Reading:
        """Each sequence goes alone, so that its states don't depend on the batch that first held it."""
        if (key := (ids.tobytes(), places.tobytes())) in self._kept:
            return self._kept[key]
        states = self._embeddings(self._tensor(ids[None]))[0]
        start = Reading(states, [states.new_empty(0, len(places), len(places))])
        reading = self._through(self.layers[: self._count], start, [len(ids)], [self._tensor(places)])
        if self._count and (size := reading.states.nbytes + reading.attention[0].nbytes) <= self._room:
            self._kept[key], self._room = reading, self._room - size
        return reading

    def _pack(self, sequences: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> Reading:
        lower, lengths = _joined(list(map(self._lower, sequences, wanted))), list(map(len, sequences))
        return self._through(self.layers[self._count :], lower, lengths, list(map(self._tensor, wanted)))

    def __call__(self, sequences: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> Reading:
        """The last states at each sequence's `wanted` places, and the attention of every layer's heads among them."""
        packs = np.cumsum([len(ids) for ids in sequences]) // _PACK_TOKENS
        cuts = [0, *(np.flatnonzero(np.diff(packs)) + 1), len(sequences)]
        return _joined([self._pack(sequences[a:b], wanted[a:b]) for a, b in pairwise(cuts)])
