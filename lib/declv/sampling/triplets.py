"""The final choice (Eq. 5-6)."""

import pandas as pd

from declv.tables import CRITERIA


def _cost(rankings: pd.DataFrame) -> pd.Series:
    total = rankings[list(CRITERIA)].sum(axis=1)
    return total.where(~rankings["positive"], -total) * (rankings["rank"].max() + 1) + rankings["rank"]


def in_order_of_choice(rankings: pd.DataFrame) -> pd.DataFrame:
    return rankings.iloc[_cost(rankings).argsort()]


def choose_triplets(rankings: pd.DataFrame) -> pd.DataFrame:
    """The positive with the highest total and the negative with the lowest; ties go to the better distillation rank.

    A query that lacks either gets no triplet.
    """
    winners = rankings.loc[_cost(rankings).groupby([rankings["query"], rankings["positive"]]).idxmin()]
    positives, negatives = (
        winners.loc[winners["positive"] == side, ["query", "candidate"]].rename(columns={"candidate": name})
        for side, name in ((True, "positive"), (False, "negative"))
    )
    return positives.merge(negatives, on="query")
