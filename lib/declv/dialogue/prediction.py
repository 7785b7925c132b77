"""The causal graphs of users' dialogues."""

from collections.abc import Iterable, Iterator

from declv.dialogue.encoder import TurnEncoder
from declv.dialogue.trained import DialogueModel
from declv.dialogue.turns import Dialogue
from declv.document import Event
from declv.errors import DeclvError
from declv.extraction.graph import Graph, ScoredLink
from declv.extraction.settings import Settings
from declv.hardware import Hardware


def _transcript(dialogue: Dialogue) -> tuple[str, tuple[Event, ...]]:
    """A line for each turn. A turn's text is an event, with its number for an id."""
    lines, events, start = [], [], 0
    for number, turn in enumerate(dialogue.turns, 1):
        lines.append(f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text)
        end = start + len(lines[-1])
        events.append(Event(str(number), end - len(turn.text), end))
        start = end + 1
    return "\n".join(lines), tuple(events)


def graphs(dialogues: Iterable[Dialogue], settings: Settings) -> Iterator[Graph]:
    model, hardware = DialogueModel.load(settings.model), Hardware.choose(settings.hardware)
    if model.task == "emotions":
        raise DeclvError(
            f"The model in {settings.model} learned emotions, and no links. Name one from causalogue, reccon or own."
        )
    reader = TurnEncoder(model.reader, model.pretrained, model.adapters)
    threshold = model.threshold if settings.threshold is None else settings.threshold
    for dialogue in dialogues:
        rows = model.rows([dialogue], reader.read([dialogue], hardware), hardware)
        rows = rows.assign(score=rows["score" if model.task == "graph" else "unaided_score"])
        kept = rows.loc[(rows["score"] >= threshold) & (rows["score"] > 0), ["cause", "effect", "score"]]
        links = (ScoredLink(str(c), str(e), round(score, 4)) for c, e, score in kept.itertuples(index=False))
        yield Graph(dialogue.id, *_transcript(dialogue), tuple(links))
