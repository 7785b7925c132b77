"""What is fixed about a dialogue before the LLM writes it: its skeleton (appendix D.1), opening and speakers."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from declv.dialogue.turns import MAX_TURN_CHARACTERS
from declv.errors import DeclvError
from declv.sections.dialogue_llm import DialogueGeneratorParams, Skeleton

MAX_OPENINGS = 100_000
PARENTS: dict[Skeleton, dict[int, list[int]]] = {
    "Chain_I": {2: [1], 3: [2], 4: [3]},
    "Chain_II": {2: [1], 3: [1, 2], 4: [3]},
    "Chain_III": {2: [1], 3: [2], 4: [2, 3]},
    "Chain_IV": {2: [1], 3: [2], 4: [1, 3]},
    "Fork_I": {2: [1], 3: [1], 4: [1]},
    "Fork_II": {2: [1], 3: [1, 2], 4: [1]},
    "Fork_III": {2: [1], 3: [1], 4: [1, 3]},
    "Fork_IV": {2: [1], 3: [1], 4: [1, 2]},
    "Hybrid_I": {2: [1], 3: [1], 4: [3]},
    "Hybrid_II": {2: [1], 3: [1], 4: [2, 3]},
}
"""Turns are numbered from 1."""

# fmt: off
_SETTINGS = (
    "old friends", "colleagues", "neighbours", "siblings", "flatmates", "cousins", "former classmates",
    "members of one club", "new acquaintances", "a couple", "business partners", "fellow volunteers",
)
_MANNERS = (
    "blunt", "cheerful", "anxious", "dry", "patient", "sceptical", "curious", "tired", "formal", "playful", "thrifty",
    "warm",
)
_MOVES = (
    "ask a question", "give an opinion", "suggest what to do", "add a detail", "raise a doubt", "show a feeling",
    "recall something similar", "point out a consequence",
)
# fmt: on
_CASTS = len(_SETTINGS) * len(_MANNERS) * (len(_MANNERS) - 1)


@dataclass(frozen=True)
class Plan:
    id: str
    skeleton: Skeleton
    opening: str
    setting: str
    manners: tuple[str, ...]
    """Of speakers A and B."""
    moves: tuple[str, ...]
    """Of turns 2 to 4. They differ, or two turns with one speaker and the same parents would come out alike."""


def parse_openings(lines: Iterable[tuple[int, str]], name: object) -> list[str]:
    """The distinct ones, from numbered lines."""
    openings: dict[str, None] = {}
    for number, line in lines:
        if len(line) > MAX_TURN_CHARACTERS:
            raise DeclvError(
                f"{name}, line {number}: longer than a turn's limit of {MAX_TURN_CHARACTERS:,} characters. "
                "Put each opening on a line of its own."
            )
        openings[" ".join(line.split())] = None
        if len(openings) > MAX_OPENINGS:
            raise DeclvError(f"{name}, line {number}: past the limit of {MAX_OPENINGS:,} openings. Keep fewer.")
    if not openings:
        raise DeclvError(f"{name} holds no opening. Write one first turn on each line.")
    return list(openings)


def make_plans(name: str, openings: list[str], params: DialogueGeneratorParams) -> list[Plan]:
    """No two share an opening, a setting and manners. A larger `per_skeleton` keeps the earlier plans."""
    if (wanted := params.per_skeleton * len(params.skeletons)) > _CASTS * len(openings):
        raise DeclvError(
            f"dialogue_generator asks for {wanted:,} dialogues, but each of the {len(openings):,} openings in "
            f"{params.openings} gives at most {_CASTS:,}. Add openings, or lower dialogue_generator.per_skeleton."
        )
    rng, plans = random.Random(f"{params.seed} {name}"), []
    waiting: list[str] = []
    used: set[tuple[str, str, tuple[str, ...]]] = set()
    for number in range(1, params.per_skeleton + 1):
        for skeleton in params.skeletons:
            # Shuffled on each pass, or an opening would give away its skeleton.
            waiting = waiting or rng.sample(openings, len(openings))
            opening = waiting.pop()
            while (cast := (opening, rng.choice(_SETTINGS), tuple(rng.sample(_MANNERS, 2)))) in used:
                pass
            used.add(cast)
            plans.append(Plan(f"{name}-{skeleton}-{number}", skeleton, *cast, tuple(rng.sample(_MOVES, 3))))
    return plans
