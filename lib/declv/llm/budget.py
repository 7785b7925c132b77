"""A limit on spending that holds with many requests in flight."""

import asyncio

from declv.config import Prices
from declv.errors import DeclvError
from declv.llm.request import Usage


class Budget:
    """A request is sent only if its worst case fits beside the worst cases of those in flight."""

    def __init__(self, dollars: float, prices: Prices) -> None:
        self._limit, self._prices = dollars, prices
        self._held = Usage()
        self.used = Usage()

    @property
    def spent(self) -> float:
        return self.used.dollars(self._prices)

    async def reserve(self, worst: Usage) -> None:
        while (self.used + self._held + worst).dollars(self._prices) > self._limit:
            if not self._held.requests:
                raise DeclvError(
                    f"Stopped at llm.budget, ${self._limit:g}, having spent ${self.spent:.4f} on "
                    f"{self.used.requests:,} requests. Their replies are kept: `declv cost` shows what is left. "
                    "Raise llm.budget and run again."
                )
            await asyncio.sleep(0.02)
        self._held += worst

    def settle(self, worst: Usage, used: Usage) -> None:
        self._held += Usage(-worst.requests, -worst.cached_input, -worst.input, -worst.output)
        self.used += used
