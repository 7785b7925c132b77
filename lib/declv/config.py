"""Typed params. `params.yaml` explains each one; the defaults here are the `sample` preset."""

import string
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AnyHttpUrl, BeforeValidator, Field, model_validator

from declv.sections.dialogue import DialogueParams, SemParams, SemTrainParams, TurnEncoderParams
from declv.sections.dialogue_llm import DialogueGeneratorParams, DialogueLlmParams
from declv.sections.fields import (
    Count,
    Dropout,
    Encoding,
    FolderName,
    Natural,
    Positive,
    Section,
    Seed,
    Share,
    Text,
    Weight,
)
from declv.sections.video import VideoParams


def _address(text: str) -> str:
    AnyHttpUrl(text)
    return text


def _template(required: set[str], optional: frozenset[str] = frozenset()) -> AfterValidator:
    def check(text: str) -> str:
        parts = [part[1:] for part in string.Formatter().parse(text) if part[1] is not None]
        fields = [name for name, _, _ in parts]
        plain = not any(spec or conversion for _, spec, conversion in parts)
        if not (plain and required <= set(fields) <= required | optional and len(set(fields)) == len(fields)):
            names = ", ".join(f"{{{name}}}" for name in sorted(required | optional))
            raise ValueError(f"should hold {names}, each once, and no other braces")
        return text

    return AfterValidator(check)


class BratParams(Section):
    event_types: list[Text] = []
    causes: list[Text] = ["Cause", "Causes", "Causal", "Cause-Effect"]
    caused_by: list[Text] = ["Caused-By"]


class CorpusParams(Section):
    name: FolderName = "sample"
    format: Literal["jsonl", "brat", "esc", "ctb"] = "jsonl"
    path: Text = "sample/corpus.jsonl"
    encoding: Encoding = "utf-8"
    event_types: Literal["standard", "all"] = "standard"
    max_distance: Natural | None = None
    brat: BratParams = BratParams()


class SplitParams(Section):
    protocol: Literal["documents", "topics"] = "documents"
    count: Annotated[int, Field(ge=2)] = 5
    dev_topics: list[int | str] = []
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.15
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    seed: Seed = 0


class KnowledgeParams(Section):
    source: Literal["file", "excerpts"] = "file"
    path: Text = "sample/knowledge.tsv"
    encoding: Encoding = "utf-8"
    relations: Annotated[list[Text], Field(min_length=1)] = ["Causes"]


class PoolsParams(Section):
    hops: Count = 5
    size: Count = 150


class SbertParams(Section):
    model: Text = "sentence-transformers/all-MiniLM-L6-v2"


class VerifyParams(Section):
    sbert_threshold: Share = 0.75
    wordnet_threshold: Share = 0.6
    wordnet_neighbours: Natural = 10
    wordnet_senses: Count = 1


class RelationCues(Section):
    Causes: Text = "What does this cause"
    xEffect: Text = "What happens as a result of this"
    xReason: Text = "What is the reason for this"
    xIntent: Text = "What is the purpose of this"
    xNeed: Text = "What is needed before this"


class CometParams(Section):
    model: Text = "google/flan-t5-small"
    template: Annotated[str, _template({"head", "relation"})] = "Event: {head}. {relation}?"
    cues: RelationCues = RelationCues()
    context_words: Natural = 0
    generations: Count = 3
    max_tokens: Count = 8


class GeneratorParams(Section):
    tune: bool = False
    examples: Count = 60_000
    batch_size: Count = 32
    lr: Positive = 5e-4
    seed: Seed = 0


class RelationWeights(Section):
    Causes: Weight = 1.0
    xEffect: Weight = 1.0
    xReason: Weight = 1.0
    xIntent: Weight = 0.5
    xNeed: Weight = 0.5

    @model_validator(mode="after")
    def _some_weight(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one weight should be above 0")
        return self


class VerdictParams(Section):
    word_vectors: Text = "wordllama"
    sbert_share: Share = 0.5
    discount_echo: bool = True
    weights: RelationWeights = RelationWeights()
    structured_share: Share = 0.2
    confirm: Share = 0.3
    spurious: Share = 0.05
    match: Share = 0.6
    same_reason: Share = 0.95
    unlike_effect: Share = 0.02


class SimcseParams(Section):
    model: Text = "sentence-transformers/all-MiniLM-L6-v2"
    first_token: bool = False
    tune: bool = False
    epochs: Count = 1
    batch_size: Annotated[int, Field(ge=2)] = 64
    lr: Positive = 3e-5


class DistillParams(Section):
    mpnet: Text = "sentence-transformers/all-mpnet-base-v2"
    top_k: Annotated[int, Field(ge=2)] = 100
    encode: Literal["events", "pairs"] = "events"
    positive: Literal["causal", "same_label"] = "same_label"


class RankParams(Section):
    ranker: Literal["local", "llm"] = "local"


class LlmRankParams(Section):
    shortlist: Count = 4
    per_concept_pair: bool = True
    context_words: Count | None = 8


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
    disable_thinking: bool = True
    budget: Weight = 5.0
    prices: Prices = Prices()
    concurrency: Count = 16
    deadline: Positive = 120.0
    attempts: Count = 5
    backoff: Weight = 1.0


class TripletsParams(Section):
    choice: Literal["ranked", "random"] = "ranked"


class ModelParams(Section):
    scorer: Literal["shared", "prompt"] = "shared"
    encoder: Text = "distilbert/distilroberta-base"
    max_tokens: Annotated[int, Field(ge=16)] = 512
    width: Count = 128
    dropout: Dropout = 0.5
    event_dropout: Dropout = 0.5
    attention_weight: Weight = 1.0
    context_weight: Weight = 1.0
    coreference_share: Share = 0.0
    template: Annotated[str, _template({"first", "mask", "second"})] = "Between {first} and {second} there is {mask}."
    label_words: Annotated[list[Text], Field(min_length=2, max_length=2)] = ["causation", "coincidence"]


def _layers(value: Any) -> Any:
    if value != "all" and (type(value) is not int or value < 0):
        raise ValueError("should be all, or a whole number from 0")
    return value


ThresholdRule = Literal["best_f1", "half_f1"]


class TrainParams(Section):
    from_shipped: bool = False
    epochs: Count = 8
    batch_size: Count = 2
    encoder_lr: Weight = 5e-5
    head_lr: Positive = 1e-3
    warmup: Share = 0.1
    decay: bool = True
    weight_decay: Weight = 1.0
    freeze_embeddings: bool = True
    frozen_layers: Annotated[int | Literal["all"], BeforeValidator(_layers)] = "all"
    lora_rank: Natural = 0
    direction_weight: Weight = 0.5
    causal_weight: Positive = 1.0
    same_sentence_weight: Positive = 3.0
    tolerance: Share = 0.02
    threshold: ThresholdRule = "best_f1"


class FinderParams(Section):
    epochs: Count = 6
    every_sentence: bool = True


class HardwareParams(Section):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class EnergyParams(Section):
    hidden: Count = 128
    interaction: bool = True
    difference: bool = True
    gate: bool = True


class ContrastParams(Section):
    weight: Weight = 0.5
    temperature: Positive = 0.07
    max_queries: Count = 128
    augment: bool = False


class SgldParams(Section):
    steps: Natural = 5
    eta_start: Weight = 0.1
    eta_end: Weight = 0.01
    gamma: Positive = 2.0
    temperature: Positive = 1.0


class EvaluateParams(Section):
    resamples: Count = 1000


class CccParams(Section):
    max_views: Count = 64
    weight: Weight = 0.0
    train_views: Count = 16


class ZeroShotParams(Section):
    scopes: list[Literal["same_sentence", "cross_sentence"]] = []


class Params(Section):
    seed: Seed = 0
    folds: Annotated[list[Natural], Field(min_length=1)] = [0]
    corpus: CorpusParams = CorpusParams()
    split: SplitParams = SplitParams()
    knowledge: KnowledgeParams = KnowledgeParams()
    pools: PoolsParams = PoolsParams()
    sbert: SbertParams = SbertParams()
    verify: VerifyParams = VerifyParams()
    generator: GeneratorParams = GeneratorParams()
    comet: CometParams = CometParams()
    verdict: VerdictParams = VerdictParams()
    simcse: SimcseParams = SimcseParams()
    distill: DistillParams = DistillParams()
    rank: RankParams = RankParams()
    llm_rank: LlmRankParams = LlmRankParams()
    llm: LlmParams = LlmParams()
    triplets: TripletsParams = TripletsParams()
    model: ModelParams = ModelParams()
    train: TrainParams = TrainParams()
    finder: FinderParams = FinderParams()
    hardware: HardwareParams = HardwareParams()
    energy: EnergyParams = EnergyParams()
    contrast: ContrastParams = ContrastParams()
    sgld: SgldParams = SgldParams()
    evaluate: EvaluateParams = EvaluateParams()
    ccc: CccParams = CccParams()
    zero_shot: ZeroShotParams = ZeroShotParams()
    dialogue: DialogueParams = DialogueParams()
    turn_encoder: TurnEncoderParams = TurnEncoderParams()
    sem: SemParams = SemParams()
    sem_train: SemTrainParams = SemTrainParams()
    dialogue_llm: DialogueLlmParams = DialogueLlmParams()
    dialogue_generator: DialogueGeneratorParams = DialogueGeneratorParams()
    video: VideoParams = VideoParams()

    @model_validator(mode="after")
    def _folds_exist(self) -> Self:
        if max(self.folds) >= self.split.count or len(set(self.folds)) < len(self.folds):
            raise ValueError(
                f"folds is {self.folds}, but should hold different numbers from 0 to {self.split.count - 1}, "
                f"since split.count is {self.split.count}"
            )
        return self

    @model_validator(mode="after")
    def _something_to_tune(self) -> Self:
        if self.train.frozen_layers == "all" and (self.model.scorer == "prompt" or self.train.lora_rank):
            needs = "train.lora_rank" if self.train.lora_rank else "the prompt scorer"
            raise ValueError(
                f"train.frozen_layers is all, but {needs} trains the encoder. Set it to a number, such as 0"
            )
        return self

    @model_validator(mode="after")
    def _shipped_model_fits(self) -> Self:
        if not self.train.from_shipped:
            return self
        if self.corpus.format == "esc":
            raise ValueError("train.from_shipped would leak: that model has learned ESC's labels. Turn it off")
        shape = (self.model.encoder, self.model.width, self.train.frozen_layers)
        if shape != ("FacebookAI/roberta-base", 128, "all"):
            raise ValueError(
                "train.from_shipped needs that model's shape. "
                "Set model.encoder to FacebookAI/roberta-base, model.width to 128 and train.frozen_layers to all"
            )
        return self

    @model_validator(mode="after")
    def _whole_graphs(self) -> Self:
        if self.ccc.weight and self.model.scorer == "prompt":
            raise ValueError(
                "ccc.weight needs a document's whole graph in one step, but prompt trains on single pairs. "
                "Set it to 0, or model.scorer to shared"
            )
        return self
