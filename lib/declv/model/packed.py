"""A pass of a BERT-like network over sequences laid end to end, which computes nothing that the events don't need."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

KINDS = ("bert", "roberta", "xlm-roberta")
_PACK_TOKENS = 1024
_KEPT_BYTES = 2 * 10**9


def _layer(layer: Any, states: Tensor, lengths: list[int], asking: Tensor, counts: list[int]) -> Tensor:
    """The next states of `asking`, which are `counts` of the `lengths` tokens of each sequence in `states`."""
    attention = layer.attention.self

    def by_sequence(rows: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
        return rows.unflatten(1, (attention.num_attention_heads, -1)).transpose(0, 1)[None].split(sizes, dim=2)

    parts = zip(
        by_sequence(attention.query(asking), counts),
        by_sequence(attention.key(states), lengths),
        by_sequence(attention.value(states), lengths),
        strict=True,
    )
    dropout = attention.dropout.p if layer.training else 0.0
    mixed = [nn.functional.scaled_dot_product_attention(*part, dropout_p=dropout)[0].transpose(0, 1) for part in parts]
    return layer.feed_forward_chunk(layer.attention.output(torch.cat(mixed).flatten(1), asking))


class PackedPass:
    """There is no padding, the last layer runs on the wanted tokens alone, and frozen layers run once a sequence."""

    def __init__(self, network: Any) -> None:
        self._embeddings, self.layers = network.embeddings, list(network.encoder.layer)
        self.freeze(0)

    def freeze(self, layers: int) -> None:
        """Fix the embeddings and the lowest `layers`, if any, and keep their output. 0 forgets what was kept."""
        self._count, self._room = layers, _KEPT_BYTES
        self._kept: dict[bytes, Tensor] = {}
        self.frozen: list[nn.Module] = [self._embeddings, *self.layers[:layers]] if layers else []
        for module in self.frozen:
            module.requires_grad_(False).eval()

    def _lower(self, ids: np.ndarray) -> Tensor:
        """Each sequence goes alone, so that its states don't depend on the batch that first held it."""
        if (states := self._kept.get(ids.tobytes())) is not None:
            return states
        states = self._embeddings(torch.tensor(ids[None], device=self._embeddings.LayerNorm.weight.device))[0]
        for layer in self.layers[: self._count]:
            states = _layer(layer, states, [len(ids)], states, [len(ids)])
        if self._count and states.nbytes <= self._room:
            self._kept[ids.tobytes()], self._room = states, self._room - states.nbytes
        return states

    def _pack(self, sequences: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> Tensor:
        states, lengths = torch.cat([self._lower(ids) for ids in sequences]), [len(ids) for ids in sequences]
        for layer in self.layers[self._count : -1]:
            states = _layer(layer, states, lengths, states, lengths)
        rows = np.concatenate([places + start for places, start in zip(wanted, np.cumsum([0, *lengths]), strict=False)])
        asking = states.index_select(0, torch.tensor(rows, device=states.device))
        return _layer(self.layers[-1], states, lengths, asking, [len(places) for places in wanted])

    def __call__(self, sequences: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> Tensor:
        """The last states at each sequence's `wanted` places, end to end."""
        packs = np.cumsum([len(ids) for ids in sequences]) // _PACK_TOKENS
        cuts = [0, *(np.flatnonzero(np.diff(packs)) + 1), len(sequences)]
        return torch.cat([self._pack(sequences[a:b], wanted[a:b]) for a, b in pairwise(cuts)])
