"""Algorithm 1: the LLM hears where its graph conflicts with Sim_r, and answers again."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from declv.dialogue.llm.asker import Asker
from declv.dialogue.llm.graphs import Relatedness, conflicts
from declv.dialogue.llm.prompts import revision_request
from declv.dialogue.turns import Dialogue, TaskName
from declv.llm.request import Request
from declv.sections.dialogue_llm import DialogueLlmParams

Stop = Literal["agreement", "repeat", "max_rounds", "unanswered", "unchecked"]


@dataclass
class Outcome:
    dialogue: Dialogue
    graphs: list[np.ndarray] = field(default_factory=list)
    """The valid answer of each round."""
    stop: Stop = "unchecked"

    def graph(self, place: int) -> np.ndarray:
        """With no valid answer, there are no links."""
        return self.graphs[place] if self.graphs else np.zeros((len(self.dialogue.turns),) * 2, bool)

    def take(self, graph: np.ndarray | None) -> None:
        if graph is None:
            self.stop = "unanswered"
        else:
            self.graphs.append(graph)


def _next_request(outcome: Outcome, related: Relatedness, task: TaskName, params: DialogueLlmParams) -> Request | Stop:
    if outcome.stop == "unanswered" or not related:
        return "unanswered"
    *earlier, graph = outcome.graphs
    if not (found := conflicts(graph, related)):
        return "agreement"
    if any(np.array_equal(graph, other) for other in earlier):
        return "repeat"
    if len(outcome.graphs) == params.max_rounds:
        return "max_rounds"
    return revision_request(outcome.dialogue, task, graph, found[: params.max_conflicts])


def revise(
    ask: Asker, outcomes: list[Outcome], relatedness: dict[str, Relatedness], task: TaskName, params: DialogueLlmParams
) -> None:
    """Carry on from the first round's `outcomes`. All dialogues take each round together."""
    going = [outcome for outcome in outcomes if outcome.dialogue.id in relatedness]
    while going:
        asked = []
        for outcome in going:
            step = _next_request(outcome, relatedness[outcome.dialogue.id], task, params)
            if isinstance(step, Request):
                asked.append((outcome, step))
            else:
                outcome.stop = step
        if going := [outcome for outcome, _ in asked]:
            replies = ask(f"round {len(going[0].graphs) + 1}", [request for _, request in asked], follow_up=True)
            for outcome in going:
                outcome.take(replies.values.get(outcome.dialogue.id))
