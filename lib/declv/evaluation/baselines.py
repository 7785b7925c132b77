"""Trivial systems, to read a model's scores against. Each gives `causal` and `forward` for the rows of `test`."""

from functools import cache

import pandas as pd
from nltk.stem import PorterStemmer
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from declv.model.thresholds import Thresholds
from declv.pairs import Corpus


def _majority_direction(train: pd.DataFrame, test: pd.DataFrame) -> pd.Series:
    """The commoner direction in training, among pairs of the same scope."""
    lean = train["direction"].astype(int).groupby(train["distance"] > 0).sum()
    return ((test["distance"] > 0).map(lean).fillna(0) >= 0).astype(float)


def always_causal(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"causal": True, "forward": _majority_direction(train, test)})


def word_stems(corpus: Corpus, train: pd.DataFrame, dev: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Logistic regression on the triggers' stems, their pair and their distance. It never reads the sentence."""
    stem = cache(PorterStemmer().stem)
    stems = [" ".join(map(stem, mention.text.lower().split())) for mention in corpus.mentions]

    def features(pairs: pd.DataFrame) -> list[dict[str, str]]:
        return [
            {"first": stems[a], "second": stems[b], "both": "|".join(sorted([stems[a], stems[b]])), "apart": str(apart)}
            for (a, b), apart in zip(corpus.ends[pairs["pair"]], pairs["distance"].clip(upper=5), strict=True)
        ]

    model = make_pipeline(DictVectorizer(), LogisticRegression(max_iter=1000)).fit(features(train), train["causal"])
    dev, test = (pairs.assign(score=model.predict_proba(features(pairs))[:, 1]) for pairs in (dev, test))
    return pd.DataFrame({"causal": Thresholds.choose(dev).decide(test), "forward": _majority_direction(train, test)})
