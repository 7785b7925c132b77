"""The final choice (Eq. 5-6)."""

import pandas as pd

from declv.tables import CRITERIA


def choose_triplets(rankings: pd.DataFrame) -> pd.DataFrame:
    """The positive with the highest total and the negative with the lowest; ties go to the better distillation rank.

    A query that lacks either gets no triplet.
    """
    total = rankings[list(CRITERIA)].sum(axis=1)
    cost = total.where(~rankings["positive"], -total) * (max(rankings["rank"], default=0) + 1) + rankings["rank"]
    winners = rankings.loc[cost.groupby([rankings["query"], rankings["positive"]]).idxmin()]
    positives, negatives = (
        winners.loc[winners["positive"] == side, ["query", "candidate"]].rename(columns={"candidate": name})
        for side, name in ((True, "positive"), (False, "negative"))
    )
    return positives.merge(negatives, on="query")
