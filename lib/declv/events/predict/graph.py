"""What prediction gives for one text."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from declv.events.data.document import Event

if TYPE_CHECKING:
    import networkx as nx


class ScoredLink(NamedTuple):
    cause: str
    effect: str
    score: float

    @property
    def hedged(self) -> bool:
        """The text only says that it may be so. This is no field, so that a link still unpacks into three."""
        return isinstance(self, HedgedLink)


class HedgedLink(ScoredLink):
    __slots__ = ()


class OtherLink(NamedTuple):
    """Two events of which the text does not say that one caused the other."""

    cause: str
    effect: str
    relation: str
    score: float


def _set(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _event(values: Mapping[str, Any]) -> Event:
    phrase = values.get("phrase")
    span = (phrase[0], phrase[1]) if phrase else None
    return Event(values["id"], values["start"], values["end"], values.get("chain"), span, bool(values.get("negated")))


@dataclass(frozen=True)
class Graph:
    """Events are in text order, and links name them by id."""

    id: str
    text: str
    events: tuple[Event, ...]
    links: tuple[ScoredLink, ...]
    other_links: tuple[OtherLink, ...] = ()

    @cached_property
    def words(self) -> dict[str, str]:
        """Each event's words on one line, by its id."""
        return {event.id: " ".join(self.text[event.start : event.end].split()) for event in self.events}

    @cached_property
    def phrases(self) -> dict[str, str]:
        """Each event's phrase on one line, by its id. From a model that finds no phrases, these are its `words`."""
        return {e.id: " ".join(self.text[slice(*e.phrase or (e.start, e.end))].split()) for e in self.events}

    def details(self, event: Event) -> dict[str, Any]:
        """Those of an event's `phrase`, as text, `negated` and `chain` that it has."""
        return _set(phrase=event.phrase and self.phrases[event.id], negated=event.negated, chain=event.chain)

    def to_dict(self) -> dict[str, Any]:
        """A line of JSONL."""
        events = [
            {"id": e.id, "start": e.start, "end": e.end}
            | _set(phrase=list(e.phrase or ()), negated=e.negated, chain=e.chain)
            for e in self.events
        ]
        links = [link._asdict() | _set(hedged=link.hedged) for link in self.links]
        others = [link._asdict() for link in self.other_links]
        return {"id": self.id, "text": self.text, "events": events, "links": links, "other_links": others}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Graph":
        links = (
            (HedgedLink if k.get("hedged") else ScoredLink)(k["cause"], k["effect"], k["score"])
            for k in values["links"]
        )
        others = (OtherLink(**link) for link in values.get("other_links", ()))
        return cls(values["id"], values["text"], tuple(map(_event, values["events"])), tuple(links), tuple(others))

    def to_networkx(self) -> "nx.DiGraph":
        """A node for each event, with `label`, `start`, `end` and its `details`, and an edge for each of `links`."""
        import networkx as nx

        graph = nx.DiGraph(id=self.id)
        for event in self.events:
            graph.add_node(
                event.id, label=self.words[event.id], start=event.start, end=event.end, **self.details(event)
            )
        for link in self.links:
            graph.add_edge(link.cause, link.effect, score=link.score, **_set(hedged=link.hedged))
        return graph
