"""The params of the stages that ask an LLM about dialogues, or for them."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from declv.sections.fields import DISTINCT, Count, Encoding, FolderName, Section, Seed, Text

Method = Literal["zero_shot", "chain_of_thought", "auto_cot", "loop_llm", "loop_encoder"]
Skeleton = Literal[
    "Chain_I", "Chain_II", "Chain_III", "Chain_IV", "Fork_I", "Fork_II", "Fork_III", "Fork_IV", "Hybrid_I", "Hybrid_II"
]


class DialogueLlmParams(Section):
    methods: Annotated[list[Method], DISTINCT] = []
    dialogues: Count = 400
    demonstrations: Count = 4
    max_rounds: Count = 4
    max_views: Count = 6
    max_conflicts: Count = 24
    threshold: Annotated[float, Field(ge=-1, le=1)] | None = None
    json_schema: bool = False
    seed: Seed = 0


class DialogueGeneratorParams(Section):
    names: Annotated[list[FolderName], DISTINCT] = []
    skeletons: Annotated[list[Skeleton], Field(min_length=1), DISTINCT] = list(get_args(Skeleton))
    per_skeleton: Annotated[int, Field(ge=1, le=10_000)] = 30
    openings: Text = "sample/openings.txt"
    encoding: Encoding = "utf-8"
    json_schema: bool = False
    seed: Seed = 0
