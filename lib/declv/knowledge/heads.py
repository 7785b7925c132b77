"""An event as a phrase to generate from."""

import re

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from declv.pairs import Corpus, Mention

_WORD = re.compile(r"[^\W\d_]{2,}")


def head_of(mention: Mention, context_words: int) -> str:
    """What the generator is asked about: the trigger between its nearest content words, `police shot teenager`."""

    def content(words: list[str]) -> list[str]:
        return [word for word in _WORD.findall(" ".join(words).lower()) if word not in ENGLISH_STOP_WORDS]

    before, after = map(content, mention.neighbours(4 * context_words))
    # Without brackets, a text can't pass for one of a model's special tokens.
    trigger = " ".join(re.sub(r"[<>\[\]]", " ", mention.text.lower()).split())
    return " ".join([*before[max(0, len(before) - context_words) :], trigger, *after[:context_words]])


def with_phrases(pairs: pd.DataFrame, corpus: Corpus, context_words: int) -> pd.DataFrame:
    """Add the trigger and the head of each `pair`'s two events, as `judge` takes them."""
    events = np.array([mention.text.lower() for mention in corpus.mentions], dtype=object)
    heads = np.array([head_of(mention, context_words) for mention in corpus.mentions], dtype=object)
    first, second = corpus.ends[pairs["pair"]].T
    return pairs.assign(
        first_event=events[first], second_event=events[second], first_head=heads[first], second_head=heads[second]
    )
