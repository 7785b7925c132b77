"""Auto-CoT (Zhang et al., 2023): the LLM's own reasoning on varied training dialogues serves as its examples."""

import numpy as np
from sklearn.cluster import KMeans

from declv.dialogue.llm.asker import Asker
from declv.dialogue.llm.prompts import Demonstration, reasoning_request
from declv.dialogue.llm.sample import Sample
from declv.dialogue.turns import Dialogue
from declv.embeddings import Embed, unit
from declv.errors import DeclvError
from declv.sections.dialogue_llm import DialogueLlmParams


def representatives(dialogues: list[Dialogue], embed: Embed, count: int, seed: int) -> list[Dialogue]:
    """The dialogue nearest to the centre of each cluster. A dialogue's vector is the mean of its turns'."""
    turns = embed([turn.text for dialogue in dialogues for turn in dialogue.turns])
    starts = np.cumsum([0, *(len(dialogue.turns) for dialogue in dialogues[:-1])])
    vectors = unit(np.add.reduceat(turns, starts))
    clusters = KMeans(min(count, len(np.unique(vectors, axis=0))), n_init=4, random_state=seed)
    return [dialogues[place] for place in np.unique(clusters.fit_transform(vectors).argmin(axis=0))]


def demonstrate(ask: Asker, sample: Sample, embed: Embed, params: DialogueLlmParams) -> list[Demonstration]:
    if not sample.train:
        raise DeclvError(
            "auto_cot takes its examples from training dialogues outside the test sample, and there is none. "
            "Lower dialogue_llm.dialogues, or name fewer dialogue.folds."
        )
    chosen = representatives(sample.train, embed, params.demonstrations, params.seed)
    replies = ask("demonstration", [reasoning_request(dialogue, sample.task) for dialogue in chosen]).values
    return [(dialogue, replies[dialogue.id]) for dialogue in chosen if dialogue.id in replies]
