"""The predictor of the Python interface."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from declv.errors import DeclvError
from declv.extraction.extractor import Extractor
from declv.extraction.graph import Graph
from declv.extraction.settings import Settings
from declv.extraction.texts import Text


def _text(item: str | Mapping[str, Any], number: int) -> Text:
    try:
        if not isinstance(item, str | Mapping):
            raise DeclvError(f"it is of the type {type(item).__name__}, but should be a string, or a dict with 'text'.")
        return Text.of({"text": item} if isinstance(item, str) else item, str(number))
    except DeclvError as error:
        raise DeclvError(f"Text {number}: {error}") from None


class Predictor:
    """`declv.load` makes one."""

    def __init__(self, settings: Settings) -> None:
        self._extractor = Extractor.load(settings)

    def predict(self, text: str | Mapping[str, Any]) -> Graph:
        """The graph of a string, or of a dict like a line of JSONL: `text`, and perhaps `id` and `events`."""
        return next(self.predict_many([text]))

    def predict_many(self, texts: Iterable[str | Mapping[str, Any]]) -> Iterator[Graph]:
        """The same for each of `texts`, in order. It is faster than a loop, and holds only a few at a time."""
        if isinstance(texts, str | Mapping):
            raise DeclvError("predict_many takes a list of texts. For one, call predict.")
        return self._extractor.graphs(_text(item, number) for number, item in enumerate(texts, 1))
