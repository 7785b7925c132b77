"""Scores what a system finds in raw text against labelled documents, and calibrates a general model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from declv.events.data.document import Document, Event, Link
from declv.events.general.decoding import Input
from declv.events.general.finder import Found
from declv.events.general.model import GeneralModel
from declv.events.model.calibration import Calibration
from declv.metrics import Counts, Sample, interval
from declv.nn.hardware import Hardware

_BINS = 10


def _overlap(event: Event, span: tuple[int, int] | None) -> bool:
    return span is not None and event.start < span[1] and span[0] < event.end


def matches(found: Event, gold: Event) -> bool:
    """The heads overlap, or each lies in the other's phrase: labellers, too, differ on which word is the head."""
    return _overlap(found, (gold.start, gold.end)) or (_overlap(found, gold.phrase) and _overlap(gold, found.phrase))


def _gold(document: Document) -> list[Link]:
    """Each linked pair once."""
    return list({frozenset((k.cause, k.effect)): k for k in (*document.other_links, *document.links)}.values())


def _right(found: Found, document: Document) -> list[Link | None]:
    """The gold link that each relation is, if any. The higher score claims a link that two relations match.

    In our own labels a link stands once, so there another mention of the same event serves as its end.
    """
    meant = {}
    for key, event in found.events.items():
        own = [gold for gold in document.events if matches(event, gold)]
        chains = {gold.chain for gold in own if gold.chain and gold.phrase}
        meant[key] = {gold.id for gold in document.events if gold in own or gold.chain in chains}
    free, result = _gold(document), dict[int, Link]()
    for number, one in sorted(enumerate(found.relations), key=lambda item: -item[1].score):
        causes, effects = meant[one.cause], meant[one.effect]
        for link in (link for link in free if link.relation == one.relation):
            ends = [(link.cause, link.effect), (link.effect, link.cause)][: 1 if link.directed else 2]
            if any(cause in causes and effect in effects for cause, effect in ends):
                free.remove(result.setdefault(number, link))
                break
    return [result.get(number) for number in range(len(found.relations))]


def judged(found: Sequence[Found], documents: Sequence[Document]) -> pd.DataFrame:
    """A row for each predicted relation, and for each gold one that was missed, which has a score of -1.

    `distance` is 1 across sentences, by the gold link if there is one. `crosses` is the same for the prediction alone.
    """
    rows = []
    for number, (own, document) in enumerate(zip(found, documents, strict=True)):
        right, sentence = (
            _right(own, document),
            dict(zip((e.id for e in document.events), document.sentence_of, strict=True)),
        )
        for one, link in zip(own.relations, right, strict=True):
            same = sentence[link.cause] == sentence[link.effect] if link else one.same_sentence
            rows.append((number, one.relation, one.score, int(not same), link is not None, not one.same_sentence))
        missed = (link for link in _gold(document) if link not in right)
        rows += [(number, k.relation, -1.0, int(sentence[k.cause] != sentence[k.effect]), True, False) for k in missed]
    columns = {"document": int, "relation": str, "score": float, "distance": int, "causal": bool, "crosses": bool}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def calibration_error(rows: pd.DataFrame) -> float:
    """The mean gap between score and precision, in bins of a tenth. The many pairs below 0.1 would only hide it."""
    rows = rows[(rows["relation"] == "causes") & (rows["score"] >= 1 / _BINS)]
    gaps = (rows["score"] - rows["causal"]).groupby(np.minimum(rows["score"] * _BINS // 1, _BINS - 1)).sum()
    return float(gaps.abs().sum() / max(len(rows), 1))


def link_figures(rows: pd.DataFrame, threshold: float, resamples: int) -> dict[str, Any]:
    """Directed precision, recall and F1 from `judged` rows, with an interval over documents."""
    sample, called, causes = (
        Sample.of(rows["document"], resamples),
        rows["score"] >= threshold,
        rows["relation"] == "causes",
    )
    scopes = {
        "links": causes,
        "same_sentence": causes & (rows["distance"] == 0),
        "cross_sentence": causes & (rows["distance"] > 0),
        "other_links": ~causes,
    }
    result: dict[str, Any] = {}
    for name, scope in scopes.items():
        if (gold := rows["causal"] & scope).any():
            counts = sample.counts(gold, called & scope)
            figures = {key: float(values[0]) for key, values in counts.figures().items()}
            result[name] = {"gold": int(gold.sum()), **figures, "f1_interval": interval(counts.f1)}
    return result


def event_figures(found: Sequence[Found], documents: Sequence[Document]) -> dict[str, float]:
    """A gold event counts once, if a found one overlaps it."""
    right = predicted = 0
    for own, document in zip(found, documents, strict=True):
        events = own.events.values()
        right += len(
            {next((gold.id for gold in document.events if matches(event, gold)), None) for event in events} - {None}
        )
        predicted += len(events)
    return Counts.from_totals(right, predicted, sum(len(document.events) for document in documents)).figures()


def pair_figures(found: Sequence[Found], documents: Sequence[Document]) -> dict[str, float]:
    """For a corpus of single pairs. The decision is the strongest link between the two events, in either direction."""
    right = predicted = 0
    for own, document in zip(found, documents, strict=True):
        between = [
            (one.score, a.id)
            for one in own.relations
            for a, b in (document.events, document.events[::-1])
            if one.relation == "causes" and matches(own.events[one.cause], a) and matches(own.events[one.effect], b)
        ]
        if between:
            predicted += 1
            right += any(link.cause == max(between)[1] for link in document.links)
    gold = sum(bool(document.links) for document in documents)
    return {"gold": gold, **Counts.from_totals(right, predicted, gold).figures()}


def _causes(model: GeneralModel, documents: Sequence[Document], hardware: Hardware) -> pd.DataFrame:
    rows = judged(model.finder(hardware).find([Input(document.text) for document in documents], 0), documents)
    return rows[rows["relation"] == "causes"]


def average_precision(model: GeneralModel, documents: Sequence[Document], hardware: Hardware) -> float:
    """Of the links from raw text. A gold link that gets no score at all adds nothing."""
    rows = _causes(model, documents, hardware)
    scored = rows[rows["score"] >= 0]
    found = scored["causal"].sum() / rows["causal"].sum()
    return float(found * average_precision_score(scored["causal"], scored["score"])) if found else 0.0


def calibrated(model: GeneralModel, dev: Sequence[Document], hardware: Hardware) -> GeneralModel:
    """Platt scaling on the links from raw text, in and across sentences."""
    rows = _causes(replace(model, calibration=None), dev, hardware)
    return replace(model, calibration=Calibration.fit(rows[rows["score"] >= 0].assign(distance=rows["crosses"])))
