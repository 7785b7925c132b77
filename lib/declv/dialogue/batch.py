"""Some dialogues as tensors, with no labels: all that a model may see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from declv.dialogue.encoder import Features, turn_pairs
from declv.dialogue.turns import Dialogue


@dataclass(frozen=True)
class Batch:
    """Turns and pairs are laid end to end, so that no layer computes on padding."""

    turns: Tensor
    clues: Tensor
    cause: Tensor
    effect: Tensor
    """Each pair's two rows of `turns`."""
    owner: Tensor
    place: Tensor
    """Each turn's dialogue, and its place there."""
    speaker: Tensor
    words: Tensor
    mask: Tensor
    """Which places hold a turn; shape (dialogues, most turns)."""

    @classmethod
    def of(
        cls, dialogues: Sequence[Dialogue], features: Sequence[Features], reach: int, device: torch.device
    ) -> "Batch":
        sizes = np.array([len(dialogue.turns) for dialogue in dialogues])
        mask = np.arange(sizes.max()) < sizes[:, None]
        pairs = np.hstack(
            [turn_pairs(n, reach) + start for n, start in zip(sizes, sizes.cumsum() - sizes, strict=True)]
        )
        # Unnamed speakers are taken to alternate.
        names = [turn.speaker.casefold() or n % 2 for dialogue in dialogues for n, turn in enumerate(dialogue.turns)]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        words = [len(turn.text.split()) for dialogue in dialogues for turn in dialogue.turns]
        with torch.autocast(features[0].turns.device.type, enabled=False):
            turns, clues = (torch.cat(parts).to(device).float() for parts in zip(*features, strict=True))
        others = (*pairs, *mask.nonzero(), [numbers[name] for name in names], words, mask)
        return cls(turns, clues, *(torch.tensor(part, device=device) for part in others))

    def padded(self, rows: Tensor) -> Tensor:
        """From a row for each turn, to shape (dialogues, most turns, ...), with 0 for padding."""
        return rows.new_zeros(*self.mask.shape, *rows.shape[1:]).index_put((self.owner, self.place), rows)

    def matrix(self, values: Tensor, cause: Tensor, effect: Tensor, fill: float = 0) -> Tensor:
        """From a value for each pair, to shape (dialogues, effect, cause)."""
        empty = values.new_full((*self.mask.shape, self.mask.shape[1]), fill)
        return empty.index_put((self.owner[effect], self.place[effect], self.place[cause]), values)
