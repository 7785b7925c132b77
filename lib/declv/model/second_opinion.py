"""A second opinion on `shared`'s links, from where the encoder looks. It has too few weights to learn a story."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from declv.config import ModelParams
from declv.errors import DeclvError
from declv.pairs import DocumentPairs

_INVERSE_PENALTY = 0.01


def coreferent(groups: Sequence[DocumentPairs]) -> np.ndarray:
    """Whether each pair's events have the same gold chain."""
    ends = (
        (g.document.events[a], g.document.events[b]) for g in groups for a, b in zip(g.first, g.second, strict=True)
    )
    return np.array([a.chain is not None and a.chain == b.chain for a, b in ends])


def check_chains(groups: Sequence[DocumentPairs], params: ModelParams) -> None:
    if params.coreference_share and len(set(coreferent(groups))) < 2:
        raise DeclvError(
            "model.coreference_share needs training pairs with and without a shared chain. "
            "Give coreferent events the same `chain`, or set it to 0."
        )


def carried(pairs: DocumentPairs, link: np.ndarray, same_event: np.ndarray) -> np.ndarray:
    """For each pair (a, b), the highest P(a is a') P(link a' b') P(b' is b) over the a' and b' of one sentence."""
    count = len(pairs.document.events)
    links, alike = np.zeros((count, count), link.dtype), np.eye(count, dtype=link.dtype)
    for matrix, values in ((links, link * (pairs.distance == 0)), (alike, same_event)):
        matrix[pairs.first, pairs.second] = matrix[pairs.second, pairs.first] = values
    for _ in range(2):
        links = np.stack([(row[:, None] * links).max(axis=0) for row in alike], axis=1)
    return links[pairs.first, pairs.second]


class SecondOpinion(nn.Module):
    """Three logistic regressions on `Events.clues`: for a link in a sentence, one across sentences, and coreference."""

    def __init__(self, heads: int, params: ModelParams) -> None:
        super().__init__()
        self.regressions, self._params = nn.Linear(2 * heads + 2, 3).requires_grad_(False), params
        nn.init.zeros_(self.regressions.weight)
        nn.init.zeros_(self.regressions.bias)

    def _fit(self, row: int, clues: np.ndarray, labels: np.ndarray) -> None:
        scaler = StandardScaler().fit(clues)
        fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(scaler.transform(clues), labels)
        weight = fitted.coef_[0] / scaler.scale_
        self.regressions.weight[row] = torch.tensor(weight)
        self.regressions.bias[row] = float(fitted.intercept_[0] - weight @ scaler.mean_)

    def fit(self, groups: Sequence[DocumentPairs], clues: np.ndarray, causal: np.ndarray) -> None:
        """Rows follow `groups`. A scope whose pairs are all of one class takes the regression of all pairs."""
        across = np.concatenate([group.distance for group in groups]) > 0
        for row, scope in enumerate((~across, across)):
            rows = scope if len(np.unique(causal[scope])) == 2 else slice(None)
            self._fit(row, clues[rows], causal[rows])
        if self._params.coreference_share:
            self._fit(2, clues, coreferent(groups))

    def forward(self, groups: Sequence[DocumentPairs], link: Tensor, clues: Tensor) -> np.ndarray:
        """The probability of each pair's link, given the scorer's logit."""
        with torch.autocast(clues.device.type, enabled=False):
            within, between, same_event = self.regressions(clues).cpu().unbind(dim=1)
        across = np.concatenate([group.distance for group in groups]) > 0
        vote = torch.where(torch.tensor(across), between, within)
        score = torch.lerp(link.cpu(), vote, self._params.attention_share).sigmoid().numpy()
        if share := self._params.coreference_share:
            cuts = np.cumsum([len(group) for group in groups])[:-1]
            paths = map(carried, groups, np.split(score, cuts), np.split(same_event.sigmoid().numpy(), cuts))
            score = np.where(across, (1 - share) * score + share * np.concatenate(list(paths)), score)
        return score
