"""Scores generators on ATOMIC 2020's evaluation sample, beside the published COMET-BART's stored answers."""

import re
from typing import Any

import numpy as np
from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu

from declv.cache import Cache
from declv.config import CometParams
from declv.embeddings import Embed
from declv.hardware import Hardware
from declv.knowledge.comet import Generator, plain_generation, prompt_for
from declv.tuning.atomic import Question


def score_answers(questions: list[Question], answers: list[str], embed: Embed) -> dict[str, float]:
    """Corpus BLEU against all references, and the mean cosine of an answer to its nearest reference."""
    words = re.compile(r"\w+").findall
    references = [list(map(words, question.references)) for question in questions]
    bleu = corpus_bleu(references, list(map(words, answers)), [(1,), (0.5, 0.5)], SmoothingFunction().method1)
    texts = sorted({*answers, *(text for question in questions for text in question.references)})
    vector = dict(zip(texts, embed(texts), strict=True))
    cosines = [
        max(vector[answer] @ vector[text] for text in question.references) if answer else 0
        for question, answer in zip(questions, answers, strict=True)
    ]
    return {"bleu_1": float(bleu[0]), "bleu_2": float(bleu[1]), "cosine": float(np.mean(cosines))}


def _answer(questions: list[Question], params: CometParams, cache: Cache, hardware: Hardware) -> list[str]:
    prompts = [prompt_for(question.head, question.relation, params) for question in questions]
    found = Generator(params, cache, hardware).complete(prompts)
    return [next((t for t in map(plain_generation, found[prompt]) if t not in ("", "none")), "") for prompt in prompts]


def compare_generators(
    questions: list[Question], tuned: str, params: CometParams, cache: Cache, embed: Embed, hardware: Hardware
) -> dict[str, Any]:
    """The untuned model is asked in whole questions, the default template, since it has learned no other."""
    untuned = CometParams(model=params.model, generations=params.generations, max_tokens=params.max_tokens)
    answers = {
        "fine_tuned": _answer(questions, params.model_copy(update={"model": tuned}), cache, hardware),
        "untuned": _answer(questions, untuned, cache, hardware),
        "comet_bart": [question.comet_bart for question in questions],
    }
    return {"questions": len(questions)} | {name: score_answers(questions, a, embed) for name, a in answers.items()}
