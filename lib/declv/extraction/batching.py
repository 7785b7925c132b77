"""Batches that are large enough to keep the encoder busy, and small enough to hold."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

_CHARACTERS = 20_000
_ITEMS = 256
_Item = TypeVar("_Item")


def batches(items: Iterable[_Item], characters: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += characters(item)
        if size >= _CHARACTERS or len(batch) == _ITEMS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
