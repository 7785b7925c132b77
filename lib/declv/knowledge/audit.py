"""How verification's verdicts compare with the gold labels."""

from typing import Any

import pandas as pd
from sklearn.metrics import roc_auc_score

_CONFIRMING = ("direct", "wordnet", "sbert", "generated")
_DEMOTING = ("common_cause", "reason_only", "unlike_effect", "low_score")


def audit(verdicts: pd.DataFrame, pairs: pd.DataFrame) -> dict[str, Any]:
    """Count what each rule did to gold causal pairs, and to the others. The AUROC is that of the combined score."""
    rows = verdicts.merge(pairs[["pair", "causal"]], on="pair")
    counts = rows.groupby(["rule", "causal"]).size()

    def tally(rule: str) -> dict[str, int]:
        return {"causal": int(counts.get((rule, True), 0)), "other": int(counts.get((rule, False), 0))}

    return {
        "auroc": float(roc_auc_score(rows["causal"], rows["score"])) if rows["causal"].nunique() == 2 else None,
        "pairs": {"causal": int(rows["causal"].sum()), "other": int((~rows["causal"]).sum())},
        "confirmed": {rule: tally(rule) for rule in _CONFIRMING},
        "demoted": {rule: tally(rule) for rule in _DEMOTING},
    }
