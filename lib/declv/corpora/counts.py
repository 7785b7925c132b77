"""What a corpus holds."""

from typing import Any

from declv.pairs import Corpus


def count_corpus(corpus: Corpus) -> dict[str, Any]:
    pairs = corpus.pairs
    scopes = {"same_sentence": pairs[pairs["distance"] == 0], "cross_sentence": pairs[pairs["distance"] > 0]}
    linked = sum(len({frozenset((link.cause, link.effect)) for link in d.links}) for d in corpus.documents)
    return {
        "documents": len(corpus.documents),
        "topics": len({document.topic for document in corpus.documents} - {None}),
        "events": len(corpus.mentions),
        **{
            scope: {
                "pairs": len(rows),
                "causal": int(rows["causal"].sum()),
                "cause_first": int((rows["direction"] == 1).sum()),
                "effect_first": int((rows["direction"] == -1).sum()),
            }
            for scope, rows in scopes.items()
        },
        "links_beyond_max_distance": linked - int(pairs["causal"].sum()),
    }
