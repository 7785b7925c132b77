"""CAT XML, the tokenised format that EventStoryLine, ECB+ and Causal-TimeBank share."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

from declv.document import Event, Span

_CLOSERS = frozenset([".", ",", ";", ":", "!", "?", ")", "%", "'s", "n't", "'re", "'ve", "'ll", "'d", "'m", "\u2019s"])
_OPENERS = frozenset(["(", "$"])

Anchor = tuple[int, ...]


@dataclass(frozen=True)
class CatText:
    """The tokens joined into running text, as an encoder saw text in pretraining."""

    text: str
    tokens: dict[int, Span]
    sentences: tuple[Span, ...]

    @classmethod
    def of(cls, root: Element, id_attribute: str) -> "CatText":
        pieces, length, previous = [], 0, ""
        tokens: dict[int, Span] = {}
        sentences: dict[str, Span] = {}
        for token in root.iter("token"):
            word, sentence = " ".join((token.text or "").split()), token.attrib["sentence"]
            joined = sentence in sentences and (word in _CLOSERS or previous in _OPENERS)
            gap = "" if joined or not length else " "
            start, length = length + len(gap), length + len(gap) + len(word)
            pieces.append(gap + word)
            tokens[int(token.attrib[id_attribute])] = (start, length)
            sentences[sentence] = (sentences.get(sentence, (start,))[0], length)
            previous = word
        return cls("".join(pieces), tokens, tuple(sentences.values()))

    def event(self, anchor: Anchor, chain: str | None = None) -> Event:
        """A discontinuous mention spans from its first token to its last; its id keeps the exact tokens."""
        return Event(event_id(anchor), self.tokens[anchor[0]][0], self.tokens[anchor[-1]][1], chain)


def event_id(anchor: Anchor) -> str:
    return "_".join(map(str, anchor))


def anchor_of(markable: Element, id_attribute: str) -> Anchor:
    return tuple(sorted(int(token.attrib[id_attribute]) for token in markable.iter("token_anchor")))
