"""The folds of a dialogue corpus. They depend on ids and first turns only, never on labels."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from declv.dialogue.corpora.published import Roles
from declv.dialogue.turns import Dialogue
from declv.errors import DeclvError
from declv.sections.dialogue import DialogueParams


def _cut(dialogues: Sequence[Dialogue], params: DialogueParams) -> list[Roles]:
    grouped, count = params.protocol == "grouped", params.count
    members = defaultdict(list)
    for dialogue in dialogues:
        members[dialogue.opening if grouped else dialogue.id].append(dialogue.id)
    if len(members) < count:
        raise DeclvError(
            f"dialogue.count is {count}, but the corpus has only {len(members)} "
            f"{'different first turns' if grouped else 'dialogues'}. Add dialogues, or lower it to 3 or more."
        )
    groups = [members[key] for key in sorted(members)]
    shuffled = [groups[place] for place in np.random.default_rng(params.seed).permutation(len(groups))]
    # sklearn's shuffled GroupKFold evens out the number of groups, and not of dialogues.
    parts: list[list[str]] = [[] for _ in range(count)]
    for group in sorted(shuffled, key=len, reverse=True):
        min(parts, key=len).extend(group)
    train = {dialogue.id: "train" for dialogue in dialogues}
    return [
        train | dict.fromkeys(parts[(fold + 1) % count], "dev") | dict.fromkeys(parts[fold], "test")
        for fold in range(count)
    ]


def make_folds(dialogues: Sequence[Dialogue], published: Sequence[Roles], params: DialogueParams) -> pd.DataFrame:
    """Give each dialogue a role in each fold. `published` is empty for a corpus that comes without folds."""
    official = bool(published) and params.protocol == "official"
    folds = published if official else _cut(dialogues, params)
    if max(params.folds) >= len(folds):
        valid = "only fold 0" if len(folds) == 1 else f"folds 0 to {len(folds) - 1}"
        raise DeclvError(
            f"dialogue.folds is {params.folds}, but the corpus has {valid}. Leave the others out, or "
            + ("set dialogue.protocol to 'grouped'." if official else "raise dialogue.count.")
        )
    rows = []
    for fold, roles in enumerate(folds):
        train = sorted(name for name, role in roles.items() if role == "train")
        # A smaller share's dialogues are among a larger one's.
        order = np.random.default_rng([params.seed, fold]).permutation(len(train))
        unused = {train[place] for place in order[max(1, round(params.train_share * len(train))) :]}
        rows += [(fold, name, "unused" if name in unused else role) for name, role in roles.items()]
    return pd.DataFrame(rows, columns=["fold", "document", "role"])


def parts_of(dialogues: Sequence[Dialogue], folds: pd.DataFrame, fold: int) -> dict[str, list[Dialogue]]:
    """One fold's dialogues, by role."""
    rows = folds[folds["fold"] == fold]
    roles = dict(zip(rows["document"], rows["role"], strict=True))
    return {role: [d for d in dialogues if roles[d.id] == role] for role in ("train", "dev", "test", "unused")}


def check_links(dialogues: Sequence[Dialogue], folds: pd.DataFrame, fold: int) -> None:
    """Refuse a fold whose graphs can't be learned from, tuned on or scored, before any costly work."""
    parts = parts_of(dialogues, folds, fold)
    for role in ("train", "dev", "test"):
        pairs = sum(place for dialogue in parts[role] for place in range(len(dialogue.turns)))
        links = sum(len(turn.causes or ()) for dialogue in parts[role] for turn in dialogue.turns)
        if not links or (role == "train" and links == pairs):
            raise DeclvError(
                f"Fold {fold} has no {'unlinked' if links else 'linked'} pair of turns in its {role} part "
                f"({len(parts[role])} dialogues, {pairs} pairs). Add labelled dialogues, "
                "or change dialogue.count, dialogue.seed or dialogue.train_share."
            )
