"""A pretrained transformer, and the vectors that it gives a document's events."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from declv.document import Document
from declv.errors import DeclvError
from declv.model.events import Events
from declv.model.packed import KINDS, PackedPass, Reading
from declv.model.tokens import Tokens, tokenize

_BATCH_TOKENS = 4096


class Encoder(nn.Module):
    def __init__(self, network: Any, tokenizer: Any, max_tokens: int) -> None:
        super().__init__()
        if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None or tokenizer.pad_token_id is None:
            raise DeclvError("model.encoder should be an encoder of BERT's kind, such as FacebookAI/roberta-base.")
        self.network, self.tokenizer = network, tokenizer
        self.width: int = network.config.hidden_size
        self.heads: int = network.config.num_hidden_layers * network.config.num_attention_heads
        # RoBERTa keeps two positions for padding; two more tokens open and close a sequence.
        self.room: int = min(max_tokens, network.config.max_position_embeddings - 2) - 2
        self.packed = PackedPass(network.base_model) if network.config.model_type in KINDS else None

    def freeze(self, layers: int) -> None:
        if self.packed and layers < len(self.packed.layers):
            self.packed.freeze(layers)
        elif self.packed:
            raise DeclvError(
                f"train.frozen_layers is {layers}, but the encoder has {len(self.packed.layers)}. Lower it."
            )
        elif layers:
            raise DeclvError(
                f"train.frozen_layers needs an encoder of one of these kinds: {', '.join(KINDS)}. Set it to 0."
            )

    def train(self, mode: bool = True) -> Self:
        """Frozen layers have no dropout."""
        super().train(mode)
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

    def batches(self, sequences: Sequence[Any]) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Open, close and pad sequences of like length: their numbers, the token ids and the attention mask."""
        # On a CPU a padded token costs as much as a real one. A GPU would rather have large batches.
        shortest = 0.8 if self.device.type == "cpu" else 0.0
        groups: list[list[int]] = []
        for number in sorted(range(len(sequences)), key=lambda number: -len(sequences[number])):
            longest = len(sequences[groups[-1][0]]) if groups else 0
            if not groups or len(sequences[number]) < shortest * longest or len(groups[-1]) * longest > _BATCH_TOKENS:
                groups.append([])
            groups[-1].append(number)
        for group in groups:
            lengths = np.array([len(sequences[number]) + 2 for number in group])
            mask = np.arange(lengths[0]) < lengths[:, None]
            ids = np.full(mask.shape, self.tokenizer.pad_token_id)
            opening, closing = [self.tokenizer.cls_token_id], [self.tokenizer.sep_token_id]
            ids[mask] = np.concatenate([part for number in group for part in (opening, sequences[number], closing)])
            yield group, self.tensor(ids), self.tensor(mask)

    def _padded(self, windows: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> Reading:
        """Transformers' own pass, for any kind of encoder."""
        self.network.set_attn_implementation("eager")
        states: dict[int, Tensor] = {}
        attention: dict[int, Tensor] = {}
        for group, ids, mask in self.batches(windows):
            output = self.network.base_model(input_ids=ids, attention_mask=mask, output_attentions=True)
            for row, number in enumerate(group):
                places = self.tensor(wanted[number])
                states[number] = output.last_hidden_state[row].index_select(0, places)
                weights = [layer.detach()[row][:, places][..., places] for layer in output.attentions]
                attention[number] = torch.cat(weights).float()
        order = range(len(windows))
        return Reading(torch.cat([states[number] for number in order]), [attention[number] for number in order])

    def forward(self, documents: Sequence[Document]) -> Events:
        """All the documents' events, in order. An event that a window's edge cuts is pooled from both windows."""
        tokens = [self.tokenize(document) for document in documents]
        starts = np.cumsum([0, *(len(document.ids) for document in tokens)])
        spans = np.concatenate([document.events + start for document, start in zip(tokens, starts, strict=False)])
        needed, members = np.unique(np.concatenate([np.arange(*span) for span in spans]), return_inverse=True)
        offsets = np.concatenate([[0], np.diff(spans).cumsum()[:-1]])

        windows = [window for document in tokens for window in document.windows(self.room)]
        edges = np.cumsum([0, *map(len, windows)])
        wanted = np.split(needed, np.searchsorted(needed, edges[1:-1]))
        used = [number for number, places in enumerate(wanted) if len(places)]
        places = [wanted[number] - edges[number] + 1 for number in used]
        if self.packed:
            opening, closing = [self.tokenizer.cls_token_id], [self.tokenizer.sep_token_id]
            states, attention = self.packed([np.concatenate([opening, windows[n], closing]) for n in used], places)
        else:
            states, attention = self._padded([windows[n] for n in used], places)
        vectors = nn.functional.embedding_bag(self.tensor(members), states.float(), self.tensor(offsets), mode="mean")
        words = self.network.get_input_embeddings().weight.detach()[self.tensor(np.concatenate(windows)[spans[:, 0]])]
        return Events(vectors, words, attention, members[offsets])
