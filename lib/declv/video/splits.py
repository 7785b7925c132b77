"""The published splits have no dev part, so one is held out of each training part."""

import numpy as np

from declv.errors import DeclvError


def hold_out(roles: dict[str, str], split: int, share: float, seed: int) -> dict[str, str]:
    """At least one video goes to dev, and at least one stays."""
    train = [name for name, role in roles.items() if role == "train"]
    if len(train) < 2:
        raise DeclvError(f"train.split{split}.bundle names one video, but dev needs one too. Add another.")
    count = min(max(1, round(share * len(train))), len(train) - 1)
    return roles | {train[n]: "dev" for n in np.random.default_rng([seed, split]).permutation(len(train))[:count]}
