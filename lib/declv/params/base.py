"""The field types of params, and the sections that several tasks share."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AnyHttpUrl, BaseModel, ConfigDict, Field


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
        "".encode(name)
    except LookupError:
        raise ValueError("should be the name of a text encoding, such as utf-8, cp1252 or utf-16") from None
    return name


def _distinct(items: list[Any]) -> list[Any]:
    if len(set(items)) < len(items):
        raise ValueError("should hold nothing twice")
    return items


SAMPLE = "data/sample"
DISTINCT = AfterValidator(_distinct)
Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Seeds = Annotated[list[Seed], Field(min_length=1), DISTINCT]
Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Text = Annotated[str, Field(min_length=1)]
FolderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
Encoding = Annotated[str, AfterValidator(_known_encoding)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def _address(text: str) -> str:
    AnyHttpUrl(text)
    return text


class SbertParams(Section):
    model: Text = "sentence-transformers/all-MiniLM-L6-v2"


class Prices(Section):
    cached_input: Weight = 0.006
    input: Weight = 0.3
    output: Weight = 1.2


class LlmParams(Section):
    base_url: Annotated[str, Field(pattern=r"^https?://[^\s@?#]+$"), AfterValidator(_address)] = (
        "https://api.deepseek.com"
    )
    model: Text = "deepseek-flash"
    key_variable: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] = "DEEPSEEK_API_KEY"
    """The name of the environment variable that holds the key. Never the key itself."""
    disable_thinking: bool = True
    """DeepSeek's own setting; other servers may refuse it."""
    thinking_tokens: Natural | None = None
    """Added to each reply's limit, for a model that reasons first. null: 8192 for DeepSeek while it thinks, else 0."""
    budget: Weight = 5.0
    """US dollars for one run of a stage, and prices for a million tokens."""
    prices: Prices = Prices()
    over_budget: Literal["warn", "refuse"] = "warn"
    """If a stage's estimate is above the budget: say so first and spend the budget (warn), or send nothing (refuse)."""
    concurrency: Count = 16
    deadline: Positive = 120.0
    """Seconds for one attempt, and seconds before the second; the wait then doubles."""
    attempts: Count = 5
    backoff: Weight = 1.0

    @property
    def room_to_think(self) -> int:
        if self.thinking_tokens is not None:
            return self.thinking_tokens
        # Other servers name DeepSeek's open models with a slash or a colon, and may have little room.
        return 8192 if re.fullmatch("deepseek-[^/:]+", self.model) and not self.disable_thinking else 0


class HardwareParams(Section):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    """auto, cpu, mps, cuda or cuda:N."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto (bfloat16 where the hardware has it), float32 or bfloat16."""


class EvaluateParams(Section):
    resamples: Count = 1000
    """Of the bootstrap over documents, dialogues or videos."""


class CccParams(Section):
    max_views: Count = 64
    """In measuring, a document or dialogue with more views than this gets a sample of them."""
    weight: Weight = 0.0
    """Above 0, training adds the inconsistency of each document's predicted graph to its loss, over this many views."""
    train_views: Count = 16
