"""The params of the dialogue stages."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from declv.params.base import (
    DISTINCT,
    SAMPLE,
    Count,
    Dropout,
    Encoding,
    FolderName,
    Natural,
    Positive,
    Section,
    Seed,
    Seeds,
    Share,
    Text,
    Weight,
)

CorpusName = Literal["own", "causalogue", "reccon", "meld", "emorynlp", "dailydialog"]


class DialogueParams(Section):
    corpora: Annotated[list[CorpusName], DISTINCT] = []
    """Adds the dialogue stages for any of own, causalogue, reccon, meld, emorynlp and dailydialog."""
    path: Text = f"{SAMPLE}/dialogues.jsonl"
    """The corpus `own`."""
    encoding: Encoding = "utf-8"
    protocol: Literal["official", "grouped"] = "official"
    """official: the published folds, or shuffled ones for own. grouped: dialogues with one first turn stay together."""
    count: Annotated[int, Field(ge=3)] = 10
    """How many folds to cut, unless they are published, and which to run."""
    folds: Annotated[list[Natural], Field(min_length=1), DISTINCT] = [0]
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Train on this share of each fold's training dialogues."""
    seed: Seed = 0
    """Of the folds."""


class TurnEncoderParams(Section):
    model: Text = "FacebookAI/roberta-base"
    context: bool = True
    """Encode a dialogue in windows of 512 tokens, and use the attention between its turns. Otherwise each turn is
    encoded alone."""
    speakers: bool = False
    """Put the speaker's name before each turn. It helps where the same people speak again, as in a series."""
    reach: Count = 3
    """The most turns from a cause to its effect. Pairs further apart score 0."""
    tune_layers: Natural = 0
    """Above 0, this many upper layers first learn the task through LoRA, once a fold, and are then fixed."""
    tune_epochs: Count = 2
    tune_dialogues: Count = 2000
    """Tuning takes a random sample of at most this many training dialogues, and a tenth as many from dev."""
    lora_rank: Count = 16
    lr: Positive = 3e-4


class SemParams(Section):
    width: Count = 128
    dropout: Dropout = 0.3
    adjacency: bool = True
    """Table 4's ablations. Without adjacency, the autoencoder ignores the graph; without triangular, edges may run
    backward."""
    triangular: bool = True


class SemTrainParams(Section):
    seeds: Seeds = [0]
    """A model is trained for each, and the figures are their mean."""
    epochs: Count = 5
    batch_size: Count = 32
    """In dialogues."""
    lr: Positive = 1e-3
    weight_decay: Weight = 0.1
    tolerance: Share = 0.005
    """The latest epoch within this of the best figure on dev is kept."""
    label_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Read the labels of this share of the training dialogues. Below 1, each step has a labelled batch, and a second
    of any dialogues for the ELBO and consistency losses."""
    elbo_weight: Weight = 0.1
    """Of the autoencoder's negative ELBO."""
    ccc_weight: Weight = 1.0
    """Above 0, each model gets a control, which is trained without the consistency loss."""
    similarity: Literal["cosine", "distance"] = "cosine"
    """cosine, or distance for Table 4's ablation."""
    view_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """A step draws this share of its longest dialogue's views (Figure 3), and at most max_views."""
    max_views: Count = 16


Method = Literal["zero_shot", "chain_of_thought", "auto_cot", "loop_llm", "loop_encoder"]
Skeleton = Literal[
    "Chain_I", "Chain_II", "Chain_III", "Chain_IV", "Fork_I", "Fork_II", "Fork_III", "Fork_IV", "Hybrid_I", "Hybrid_II"
]


class DialogueLlmParams(Section):
    methods: Annotated[list[Method], DISTINCT] = []
    """Asks the LLM which turns cause which, in each of dialogue.corpora. It costs money. Any of zero_shot,
    chain_of_thought, auto_cot, loop_llm and loop_encoder."""
    dialogues: Count = 400
    """At most this many test dialogues."""
    demonstrations: Count = 4
    """Examples for auto_cot."""
    max_rounds: Count = 4
    """The loop's limits: answers and views a dialogue, and conflicts fed back in a round."""
    max_views: Count = 6
    max_conflicts: Count = 24
    threshold: Annotated[float, Field(ge=-1, le=1)] | None = None
    """For loop_encoder, the cosine from which two turns are related; null chooses it on dev."""
    json_schema: bool = False
    """Send each reply's JSON Schema, for a server that enforces it. Small local models need this."""
    seed: Seed = 0


class DialogueGeneratorParams(Section):
    names: Annotated[list[FolderName], DISTINCT] = []
    """The LLM writes data/generated/NAME.jsonl for each name. It costs money."""
    skeletons: Annotated[list[Skeleton], Field(min_length=1), DISTINCT] = list(get_args(Skeleton))
    per_skeleton: Annotated[int, Field(ge=1, le=10_000)] = 30
    openings: Text = f"{SAMPLE}/openings.txt"
    """First turns, one a line."""
    encoding: Encoding = "utf-8"
    json_schema: bool = False
    """As dialogue_llm.json_schema."""
    seed: Seed = 0
