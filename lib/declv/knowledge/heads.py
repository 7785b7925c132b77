"""An event as a phrase to generate from."""

import re

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from declv.pairs import Mention

_WORD = re.compile(r"[^\W\d_]{2,}")


def head_of(mention: Mention, context_words: int) -> str:
    """What the generator is asked about: the trigger between its nearest content words, `police shot teenager`."""

    def content(words: list[str]) -> list[str]:
        return [word for word in _WORD.findall(" ".join(words).lower()) if word not in ENGLISH_STOP_WORDS]

    before, after = map(content, mention.neighbours(4 * context_words))
    # Without brackets, a text can't pass for one of a model's special tokens.
    trigger = " ".join(re.sub(r"[<>\[\]]", " ", mention.text.lower()).split())
    return " ".join([*before[max(0, len(before) - context_words) :], trigger, *after[:context_words]])
