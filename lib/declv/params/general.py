"""The params of the stages that build the general model."""

from typing import Annotated

from declv.params.base import DISTINCT, Count, FolderName, Natural, Positive, Section, Seed, Share, Text, Weight


class Passes(Section):
    real: Weight = 1.7
    written: Weight = 1.8
    events: Weight = 0.3
    esc: Weight = 1.0
    ecb: Weight = 0.3
    maven: Weight = 0.5
    semeval: Weight = 0.7
    gum: Weight = 0.3
    taught: Weight = 0.0


class RecipeParams(Section):
    encoder: Text = "FacebookAI/roberta-base"
    lora_rank: Natural = 16
    """Above 0, every layer learns through LoRA adapters, and the folder holds only those. 0 trains the layers."""
    lr: Positive = 6e-4
    head_lr: Positive = 1e-3
    batch_words: Count = 500
    passes: Passes = Passes()
    """How often each source is seen. `taught` is the plain text that the accurate model labelled."""
    contrast_weight: Weight = 0.0
    """Of DECLV's contrastive loss, and below of the CCC loss."""
    ccc_weight: Weight = 0.0


class GeneralParams(Section):
    builds: Annotated[list[FolderName], DISTINCT] = []
    """Adds the stages that train models/general-NAME/ for each name. They take over an hour on two cores."""
    passages: Text = "data/passages"
    maven: Text = "rebuilt/maven-ere/valid.jsonl.gz"
    """MAVEN-ERE's valid.jsonl, from THU-KEG/MAVEN-ERE. The path is in the project, or else in DECLV_MIRROR."""
    seed: Seed = 0
    accurate: RecipeParams = RecipeParams()
    fast: RecipeParams = RecipeParams(
        encoder="sentence-transformers/all-MiniLM-L12-v2",
        lora_rank=0,
        lr=1.2e-4,
        passes=Passes(real=3.5, written=3.5, events=1.0, maven=1.0, semeval=1.0, taught=1.0),
    )
    phrase_encoder: Text = "sentence-transformers/all-MiniLM-L6-v2"
    """The sentence encoder with which questions match phrases. It is exported, and not trained."""
    plain_words: Natural = 300_000
    """How much plain text the accurate model labels for the fast one."""
    threshold: Share = 0.45
    """The lowest calibrated score of a link, unless a user says otherwise."""
    test: bool = False
    """Also score the test sets. Leave it off while you choose settings."""
