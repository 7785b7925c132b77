"""What a reader makes of a user's corpus: the sound documents, and every fault of the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from declv.document import Document
from declv.errors import DeclvError, Faults


@dataclass
class Survey:
    documents: dict[str, Document] = field(default_factory=dict)
    """By place, such as "corpus.jsonl, line 3"."""
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was passed over, and may be meant so."""

    @contextmanager
    def at(self, place: str | None = None) -> Iterator[None]:
        """Record what goes wrong in the block, and go on after it."""
        try:
            yield
        except DeclvError as error:
            faults = error.faults if isinstance(error, Faults) else [str(error)]
            self.faults += [f"{place}: {fault}" if place else fault for fault in faults]

    def sound(self) -> list[Document]:
        if self.faults:
            more = f" `declv check` lists all {len(self.faults):,} faults." if len(self.faults) > 1 else ""
            raise DeclvError(self.faults[0] + more)
        return list(self.documents.values())
