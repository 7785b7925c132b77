"""A pair of events as text, for a sentence encoder, an LLM or a person."""

import re

from declv.pairs import Mention


def _words(text: str, head: int, tail: int) -> str:
    """Keep the first `head` and the last `tail` words."""
    words = text.split(" ")
    if len(words) <= head + tail + 1:
        return text
    return " ".join([*words[:head], "...", *words[len(words) - tail :]])


def passage(first: Mention, second: Mention, context_words: int | None = None) -> str:
    """The events' sentences, with the events in `[[ ]]`; with `context_words`, only that many words on each side."""
    text, one, two = first.document.text, first.event, second.event

    def clean(start: int, end: int) -> str:
        # Single brackets stay; runs of them are thinned, so that the text can't forge a mark.
        return re.sub(r"\s+", " ", re.sub(r"([\[\]])\1+", r"\1", text[start:end]))

    before, after = clean(first.span[0], one.start), clean(max(one.end, two.end), second.span[1])
    if first.span[1] >= second.span[0]:
        between = clean(one.end, two.start)
    else:
        adjacent = not text[first.span[1] : second.span[0]][:100].strip()
        between = clean(one.end, first.span[1]) + (" " if adjacent else " ... ") + clean(second.span[0], two.start)
    if context_words is not None:
        keep = context_words + 1
        before, between, after = _words(before, 0, keep), _words(between, keep, keep), _words(after, keep, 0)
    return f"{before}[[{clean(one.start, one.end)}]]{between}[[{clean(two.start, two.end)}]]{after}"
