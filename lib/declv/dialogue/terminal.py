"""Dialogues' graphs as a table for a person to read."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from declv.extraction.graph import Graph
from declv.extraction.terminal import counted, shown, write_blocks

_WIDEST_TURN = 70


def _lines(graph: Graph) -> Iterator[str]:
    yield f"{shown(graph.id)}: {counted(len(graph.events), 'turn')}, {counted(len(graph.links), 'link')}"
    causes: dict[str, list[str]] = {event.id: [] for event in graph.events}
    for cause, effect, score in graph.links:
        causes[effect].append(f"{cause} ({score:.2f})")
    starts = [0, *(event.end + 1 for event in graph.events)]
    lines = [shown(graph.text[start : event.end]) for start, event in zip(starts, graph.events, strict=False)]
    width = min(_WIDEST_TURN, max(map(len, lines)))
    for line, (number, own) in zip(lines, causes.items(), strict=True):
        short = line if len(line) <= width else f"{line[: width - 1]}…"
        yield f"{number:>3}  {short:{width}}  {'← ' * bool(own)}{', '.join(own)}".rstrip()


def write_table(graphs: Iterable[Graph], out: BinaryIO) -> None:
    write_blocks(map(_lines, graphs), out)
