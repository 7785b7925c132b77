"""Work in steps, where each step's requests depend on the last one's replies."""

from collections.abc import Sequence
from typing import Any

from declv.config import Prices
from declv.llm.answers import Answers
from declv.llm.client import LlmClient
from declv.llm.request import Request


class Asker:
    """All steps share one client, and so one budget."""

    def __init__(self, client: LlmClient) -> None:
        self._client = client
        self.answers = Answers()

    def __call__(self, step: str, requests: Sequence[Request], follow_up: bool = False) -> Answers:
        answers = self._client.ask(requests, len(requests), follow_up)
        self.answers.add(answers, step)
        return answers

    def summary(self, prices: Prices) -> dict[str, Any]:
        failures: dict[Any, str] = self.answers.failures
        return {
            "model": ", ".join(sorted(self.answers.models)),
            **self.answers.summary(prices),
            "unanswered_requests": sorted(f"{step} of {name}: {why}" for (step, name), why in failures.items()),
        }
