"""Our reconstructions of how two peers encode, for timing. They are not the peers' code, and are never trained."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from declv.config import ModelParams
from declv.model.trained import new_scorer
from declv.pairs import DocumentPairs

_PADDED_TOKENS = 500
_CHUNK_TOKENS = 256
_MLP_WIDTH = 150


class _Baseline(nn.Module):
    def __init__(self, params: ModelParams) -> None:
        super().__init__()
        encoder = new_scorer(params.model_copy(update={"scorer": "shared"})).encoder
        self.network, self.tokenizer, self.width = encoder.network, encoder.tokenizer, encoder.width
        self.longest = encoder.network.config.max_position_embeddings - 2


class PaddedPairs(_Baseline):
    """ICCL's way: one pass a pair, padded to 500 tokens. Its head over the vocabulary is left out, in its favour."""

    def __init__(self, params: ModelParams) -> None:
        super().__init__(params)
        self.output = nn.Linear(self.width, 1)

    def forward(self, groups: Sequence[DocumentPairs]) -> Tensor:
        texts = [
            " ".join(d.text[slice(*d.sentences[n])] for n in sorted({d.sentence_of[first], d.sentence_of[second]}))
            for group in groups
            for d in [group.document]
            for first, second in zip(group.first, group.second, strict=True)
        ]
        length = min(_PADDED_TOKENS, self.longest)
        inputs = self.tokenizer(texts, padding="max_length", truncation=True, max_length=length, return_tensors="pt")
        return self.output(self.network(**inputs.to(self.network.device)).last_hidden_state[:, 0])[:, 0]


class ChunkedDocuments(_Baseline):
    """MAVEN-ERE's way: one pass over the whole text in padded chunks of 256 tokens, and an MLP on each pair."""

    def __init__(self, params: ModelParams) -> None:
        super().__init__(params)
        hidden = [nn.Linear(2 * self.width, _MLP_WIDTH), nn.ReLU(), nn.Linear(_MLP_WIDTH, _MLP_WIDTH), nn.ReLU()]
        self.output = nn.Sequential(*hidden, nn.Linear(_MLP_WIDTH, 1))

    def _document(self, group: DocumentPairs) -> Tensor:
        inputs = self.tokenizer(
            group.document.text,
            padding="max_length",
            truncation=True,
            max_length=min(_CHUNK_TOKENS, self.longest),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        ).to(self.network.device)
        states = self.network(inputs["input_ids"], inputs["attention_mask"]).last_hidden_state.flatten(0, 1)
        starts, ends = inputs["offset_mapping"].flatten(0, 1).T
        inside = torch.stack([(starts < event.end) & (ends > event.start) for event in group.document.events]).float()
        events = nn.functional.normalize(inside, p=1) @ states
        return self.output(events[np.stack([group.first, group.second], axis=1)].flatten(1))[:, 0]

    def forward(self, groups: Sequence[DocumentPairs]) -> Tensor:
        return torch.cat([self._document(group) for group in groups])
