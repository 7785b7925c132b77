"""The test dialogues that the LLM is asked about, and the others that may help."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from declv.dialogue.llm.graphs import labelled
from declv.dialogue.turns import TASK_OF, Dialogue, TaskName
from declv.errors import DeclvError
from declv.sections.dialogue_llm import DialogueLlmParams


@dataclass(frozen=True)
class Sample:
    task: TaskName
    test: list[Dialogue]
    train: list[Dialogue]
    dev: list[Dialogue]
    """Like `train`, it holds no dialogue with the text of one in `test`, though folds may overlap."""

    @property
    def asked(self) -> list[Dialogue]:
        """A single turn leaves nothing to ask."""
        return [dialogue for dialogue in self.test if len(dialogue.turns) > 1]


def _text(dialogue: Dialogue) -> tuple[str, ...]:
    return tuple(turn.text for turn in dialogue.turns)


def draw_sample(
    corpus: str, part: Callable[[int, str], list[Dialogue]], folds: list[int], params: DialogueLlmParams
) -> Sample:
    """A larger sample holds the smaller one, whose replies are then reused."""
    if TASK_OF[corpus] == "emotions":
        raise DeclvError(
            f"dialogue_llm.methods ask which turns cause which, but {corpus} labels only emotions. "
            f"Take {corpus} out of dialogue.corpora, or empty dialogue_llm.methods."
        )
    train, dev, test = (
        {_text(dialogue): dialogue for fold in sorted(folds) for dialogue in part(fold, role)}
        for role in ("train", "dev", "test")
    )
    texts = list(test)
    random.Random(params.seed).shuffle(texts)
    chosen = {text: test[text] for text in texts[: params.dialogues]}
    if not any(labelled(dialogue).any() for dialogue in chosen.values()):
        raise DeclvError(
            f"The {len(chosen)} test dialogues drawn from {corpus} have no labelled pair of turns to score. "
            "Label the causes of their turns, or raise dialogue_llm.dialogues, or add to dialogue.folds."
        )
    rest = (
        [dialogue for text, dialogue in others.items() if text not in chosen and len(text) > 1]
        for others in (train, dev)
    )
    return Sample(TASK_OF[corpus], list(chosen.values()), *rest)
