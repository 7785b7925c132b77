"""What the reader of a published corpus gives."""

from dataclasses import dataclass

from declv.dialogue.turns import Dialogue

Roles = dict[str, str]
"""One fold: `train`, `dev`, `test` or `unused` for each dialogue's id."""


@dataclass(frozen=True)
class Published:
    dialogues: list[Dialogue]
    folds: list[Roles]

    @classmethod
    def of_parts(cls, parts: dict[str, list[Dialogue]]) -> "Published":
        """A corpus with one fold, from its dialogues by role."""
        roles = {dialogue.id: role for role, part in parts.items() for dialogue in part}
        return cls([dialogue for part in parts.values() for dialogue in part], [roles])


def wording(dialogue: Dialogue) -> str:
    """Equal for copies that differ only in case, spacing and punctuation."""
    return "".join(filter(str.isalnum, "".join(turn.text for turn in dialogue.turns).casefold()))
