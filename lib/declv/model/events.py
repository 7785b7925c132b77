"""What one pass of the encoder tells of some documents' events."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Events:
    vectors: Tensor
    """The mean last state of each event's tokens; shape (events, width)."""
    words: Tensor
    """The input embedding of each event's first token."""
    attention: list[Tensor]
    """For each window, the attention among the tokens of its events; shape (heads, tokens, tokens)."""
    rows: np.ndarray
    """The place of each event's first token, counting through those tokens of all windows."""

    @torch.no_grad()
    def clues(self, first: np.ndarray, second: np.ndarray) -> Tensor:
        """For pairs of events: the root of each head's attention, there and back, and then two cosines.

        The attention is that between their first tokens, and 0 across windows. Shape (pairs, 2 * heads + 2).
        """
        heads, start, device = len(self.attention[0]), 0, self.vectors.device
        clues = torch.zeros(len(first), 2 * heads + 2, device=device)
        for weights in self.attention:
            ends = np.stack([self.rows[first], self.rows[second]]) - start
            inside = np.flatnonzero(((ends >= 0) & (ends < weights.shape[1])).all(axis=0))
            pairs, a, b = torch.tensor(np.vstack([inside, ends[:, inside]]), device=device)
            clues[pairs, :-2] = torch.cat([weights[:, a, b], weights[:, b, a]]).T.sqrt()
            start += weights.shape[1]
        for column, vectors in ((-2, self.words), (-1, self.vectors)):
            clues[:, column] = torch.cosine_similarity(vectors[first], vectors[second])
        return clues
