"""Sends requests to an OpenAI-compatible server: concurrently, within a budget, and never twice."""

import asyncio
import os
import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

import openai
from tqdm import tqdm

from declv.errors import DeclvError, notice
from declv.llm.failures import MODERATED, Outage, Refusal, content, http_failure, parsed, unusable
from declv.llm.replies import Reply, ReplyStore
from declv.llm.request import Answers, BadReply, Request, Usage
from declv.params.base import LlmParams, Prices


class Budget:
    """The spending limit. A request is sent only if its worst-case cost fits, with that of all requests in flight."""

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


MAX_FAILURES_IN_A_ROW = 25
_MAX_WAIT = 60.0
_KEYLESS_HOSTS = ("localhost", "127.0.0.1", "::1")


def _api_key(params: LlmParams) -> str:
    """Returns the API key, never None: given None, the openai package would send OPENAI_API_KEY to this server."""
    key = os.environ.get(params.key_variable, "").strip()
    if not key and urlsplit(params.base_url).hostname in _KEYLESS_HOSTS:
        return "none"
    if not (key and key.isascii() and key.isprintable()):
        raise DeclvError(
            f"The environment variable {params.key_variable} is not set to a key for {params.base_url}. "
            "Set it, or point llm.base_url at a server on this machine. Ranking needs no LLM with rank.ranker=local."
        )
    return key


def _reported_usage(body: Any, request: Request) -> Usage:
    try:
        usage = body["usage"]
        cached = int(usage.get("prompt_cache_hit_tokens") or 0)
        counts = cached, int(usage["prompt_tokens"]) - cached, int(usage["completion_tokens"])
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError):
        return request.estimate()
    return Usage(1, *counts) if min(counts) >= 0 else request.estimate()


class LlmClient:
    def __init__(self, params: LlmParams, store: ReplyStore, send_schemas: bool = False) -> None:
        self._params, self._store, self._send_schemas = params, store, send_schemas
        self.budget = Budget(params.budget, params.prices)
        self._given_up: dict[str, BadReply] = {}
        self._in_a_row: list[Request] = []
        """Those that have failed since the last valid reply."""

    def foresee(self, requests: Iterable[Request], later: Usage | None = None) -> None:
        """Before a stage's first request, holds its estimate against the budget. `later` ones depend on replies."""
        params, (total, unsent) = self._params, self._store.forecast(requests)
        if later and (unsent.requests or not total.requests):
            unsent += later
        if (dollars := unsent.dollars(params.prices)) <= params.budget:
            return
        over = (
            f"{'Up to ' * bool(later and later.requests)}{unsent.requests:,} requests are still to send, for about "
            f"${dollars:,.2f}, but llm.budget is ${params.budget:g}."
        )
        if params.over_budget == "refuse":
            raise DeclvError(
                f"{over} Nothing was sent. Raise it, or set llm.over_budget to warn to spend it on a part."
            )
        notice(f"warning: {over} The stage will stop there, and keep its replies.")

    def ask(self, requests: Iterable[Request], total: int | None = None, follow_up: bool = False) -> Answers:
        """Answers `requests` from the cache or the server. Valid replies are cached on arrival, so a kill loses none.

        Raises if an outage left any request unanswered. Also raises if no reply is valid, unless this is a `follow_up`
        to valid replies, which may hold only the hard cases.
        """
        answers = Answers()
        with tqdm(requests, f"Asking {self._params.model}", total, unit="request", delay=2) as progress:
            asyncio.run(self._ask_all(iter(progress), answers))
        failures = list(self._given_up.values())
        if outages := [failure for failure in failures if isinstance(failure, Outage)]:
            raise unusable(self._params, f"{len(outages):,} request{'s' * (len(outages) > 1)}", outages[-1])
        if answers.failures and not answers.values and not follow_up:
            raise unusable(self._params, "any request", failures[-1])
        return answers

    def report(self, answers: Answers, consequence: str) -> None:
        """Tell the user what this run spent, and which requests stay unanswered."""
        print(f"Sent {self.budget.used.requests:,} requests for ${self.budget.spent:.4f}.", file=sys.stderr)
        if answers.failures:
            reasons = ", ".join(f"{reason}: {count:,}" for reason, count in answers.reasons().items())
            print(
                f"warning: no valid reply to {len(answers.failures):,} requests ({reasons}). {consequence}",
                file=sys.stderr,
            )

    async def _ask_all(self, requests: Iterator[Request], answers: Answers) -> None:
        in_flight: dict[str, asyncio.Task[Reply | BadReply]] = {}
        stops: list[DeclvError] = []
        connections: list[openai.AsyncOpenAI] = []

        async def resolve(request: Request) -> Reply | BadReply:
            key = self._store.key(request)
            if known := self._store.get(request) or self._given_up.get(key):
                return known
            if key not in in_flight:
                if not connections:
                    connections.append(self._connect())
                in_flight[key] = asyncio.create_task(self._try(connections[0], request, stops))
                in_flight[key].add_done_callback(lambda _: in_flight.pop(key))
            return await in_flight[key]

        async def work() -> None:
            # After a stop, the requests in flight still finish: they are paid for.
            while not stops and (request := next(requests, None)):
                try:
                    reply = await resolve(request)
                except DeclvError as stop:
                    stops.append(stop)
                    break
                if isinstance(reply, BadReply):
                    answers.failures[request.name] = str(reply)
                else:
                    answers.values[request.name] = request.parse(reply.value)
                    answers.model_of[request.name] = reply.model
                    answers.paid[self._store.key(request)] = reply.usage

        try:
            await asyncio.gather(*(work() for _ in range(self._params.concurrency)))
        finally:
            for connection in connections:
                await connection.close()
        if stops:
            raise stops[0]

    def _connect(self) -> openai.AsyncOpenAI:
        # The package would otherwise pass on what the environment holds for OpenAI's own servers.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        names = [name for name in ("OpenAI-Organization", "OpenAI-Project", *custom) if name != "Authorization"]
        key = _api_key(self._params)
        headers: Any = {**dict.fromkeys(filter(None, names), openai.omit), "Authorization": f"Bearer {key}"}
        return openai.AsyncOpenAI(
            api_key=key,
            base_url=self._params.base_url,
            max_retries=0,
            timeout=None,
            default_headers=headers,
        )

    async def _try(self, connection: openai.AsyncOpenAI, request: Request, stops: list[DeclvError]) -> Reply | BadReply:
        """Sends a request with retries, and returns a valid reply or the last failure."""
        for attempt in range(self._params.attempts):
            try:
                reply = await self._send(connection, request, attempt)
            except BadReply as error:
                failure = error.with_traceback(None)
                if stops or isinstance(failure, Refusal) or attempt + 1 == self._params.attempts:
                    break
                backoff = self._params.backoff * 2**attempt * random.uniform(0.5, 1)
                await asyncio.sleep(min(_MAX_WAIT, max(backoff, failure.wait if isinstance(failure, Outage) else 0)))
            else:
                self._store.put(request, reply)
                # The server works, so those requests failed for reasons of their own.
                while self._in_a_row:
                    self._store.note_failure(self._in_a_row.pop())
                return reply
        self._given_up[self._store.key(request)] = failure
        # Moderation refuses whole stories. And on a rerun old failures come in a row, since all between are cached.
        if isinstance(failure, Outage) or not (str(failure) == MODERATED or self._store.has_failed(request)):
            self._in_a_row.append(request)
        if len(self._in_a_row) >= MAX_FAILURES_IN_A_ROW:
            raise unusable(self._params, f"{MAX_FAILURES_IN_A_ROW} requests in a row", failure)
        return failure

    def _format(self, request: Request) -> Any:
        if self._send_schemas and request.schema:
            return {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
        return {"type": "json_object"}

    async def _send(self, connection: openai.AsyncOpenAI, request: Request, attempt: int) -> Reply:
        params, worst = self._params, request.worst_case() + Usage(output=self._params.room_to_think)
        await self.budget.reserve(worst)
        # Until the server says otherwise, assume that it will bill the request.
        used = request.estimate()
        try:
            # Blank keep-alive lines reset the HTTP client's own timeout, so the deadline is kept here.
            async with asyncio.timeout(params.deadline):
                response = await connection.chat.completions.with_raw_response.create(
                    model=params.model,
                    messages=[
                        {"role": "system", "content": request.instructions},
                        {"role": "user", "content": request.data},
                    ],
                    response_format=self._format(request),
                    max_tokens=worst.output,
                    # At temperature 0, a bad reply would come again.
                    temperature=0.5 if attempt else 0,
                    extra_body={"thinking": {"type": "disabled"}} if params.disable_thinking else None,
                )
            body = parsed(response.content, Outage("a blank or broken response"))
            used = _reported_usage(body, request)
            request.parse(value := content(body))
            return Reply(value, f"{body.get('model')} {body.get('system_fingerprint') or ''}".strip(), used)
        except TimeoutError:
            raise Outage("past the deadline") from None
        except openai.APIStatusError as error:
            used = Usage(requests=1)
            raise http_failure(error.response, params, self._send_schemas and bool(request.schema)) from None
        except openai.APIConnectionError:
            raise Outage("no connection") from None
        finally:
            self.budget.settle(worst, used)


class Asker:
    """Asks in steps, where a step's requests depend on earlier replies. All steps share one budget."""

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
