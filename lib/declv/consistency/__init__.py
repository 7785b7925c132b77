"""Causal consistency (CCC) of a graph and its representations. Knows tensors, not events or dialogues."""

from typing import TYPE_CHECKING, Any

from declv.errors import needs_more

if TYPE_CHECKING:
    from declv.consistency.loss import inconsistency

__all__ = ["inconsistency"]


def __getattr__(name: str) -> Any:
    """The loss is imported on first use, so that `graphs` can be imported without PyTorch."""
    if name != "inconsistency":
        raise AttributeError(name)
    with needs_more("The consistency loss"):
        from declv.consistency.loss import inconsistency

    return inconsistency
