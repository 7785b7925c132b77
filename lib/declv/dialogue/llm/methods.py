"""The five ways to ask for the graphs of a sample (Table 6)."""

from typing import Any

from declv.dialogue.llm.asker import Asker
from declv.dialogue.llm.demonstrations import demonstrate
from declv.dialogue.llm.loop import Outcome, revise
from declv.dialogue.llm.prompts import graph_request, reasoning_request
from declv.dialogue.llm.relatedness import beside_gold, by_encoder, by_llm, choose_threshold
from declv.dialogue.llm.sample import Sample
from declv.dialogue.llm.scores import agreement
from declv.embeddings import Embed
from declv.sections.dialogue_llm import DialogueLlmParams


def _outcomes(sample: Sample, graphs: dict[Any, Any]) -> list[Outcome]:
    outcomes = {dialogue.id: Outcome(dialogue) for dialogue in sample.test}
    for dialogue in sample.asked:
        outcomes[dialogue.id].take(graphs.get(dialogue.id))
    return list(outcomes.values())


def find_graphs(
    method: str, ask: Asker, sample: Sample, embed: Embed, params: DialogueLlmParams
) -> tuple[list[Outcome], dict[str, Any]]:
    """An outcome for each test dialogue, and what the method has to report of itself."""
    details: dict[str, Any] = {}
    if method in ("chain_of_thought", "auto_cot"):
        shown = demonstrate(ask, sample, embed, params) if method == "auto_cot" else []
        replies = ask("round 1", [reasoning_request(dialogue, sample.task, shown) for dialogue in sample.asked])
        if shown:
            details["demonstrations"] = [dialogue.id for dialogue, _ in shown]
        return _outcomes(sample, {name: reply.graph for name, reply in replies.values.items()}), details

    # What can fail without the LLM comes before anything is paid for.
    if method == "loop_encoder":
        threshold = choose_threshold(embed, sample.dev, params) if params.threshold is None else params.threshold
        details["threshold"] = {"cosine": threshold, "from": "dev" if params.threshold is None else "params"}
        relatedness = by_encoder(embed, sample.asked, threshold, params)
    graphs = ask("round 1", [graph_request(dialogue, sample.task) for dialogue in sample.asked]).values
    outcomes = _outcomes(sample, graphs)
    if method == "zero_shot":
        return outcomes, details
    if method == "loop_llm":
        relatedness = by_llm(ask, [dialogue for dialogue in sample.asked if dialogue.id in graphs], params)
    revise(ask, outcomes, relatedness, sample.task, params)
    return outcomes, details | {"sim_r": agreement(*beside_gold(sample.test, relatedness))}
