"""The contrastive loss."""

from torch import Tensor, nn


def info_nce(positive: Tensor, negative: Tensor, temperature: float) -> Tensor:
    """Eq. 10 of DECLV: InfoNCE over one positive and one negative, as a softplus, which can't overflow.

    `positive` and `negative` are energies of shape (queries,). The result is their mean loss, in float32.
    """
    return nn.functional.softplus((positive.float() - negative.float()) / temperature).mean()
