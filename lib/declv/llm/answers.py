"""What came of some requests."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field
from typing import Any

from declv.config import Prices
from declv.llm.request import Usage


@dataclass
class Answers:
    values: dict[Hashable, Any] = field(default_factory=dict)
    failures: dict[Hashable, str] = field(default_factory=dict)
    """Why each request without a valid reply last failed. Those get no answer."""
    model_of: dict[Hashable, str] = field(default_factory=dict)
    paid: dict[str, Usage] = field(default_factory=dict)
    """The usage of each distinct reply behind `values`, whichever run paid for it."""

    @property
    def models(self) -> set[str]:
        return set(self.model_of.values())

    def reasons(self) -> dict[str, int]:
        return dict(sorted(Counter(self.failures.values()).items()))

    def add(self, other: "Answers", label: Hashable) -> None:
        """Take in the tallies of `other`. Its names become `(label, name)`."""
        self.values |= {(label, name): value for name, value in other.values.items()}
        self.failures |= {(label, name): reason for name, reason in other.failures.items()}
        self.model_of |= {(label, name): model for name, model in other.model_of.items()}
        self.paid |= other.paid

    def summary(self, prices: Prices) -> dict[str, Any]:
        usage = sum(self.paid.values(), Usage())
        return {"unanswered": self.reasons(), "usage": asdict(usage), "dollars": usage.dollars(prices)}
