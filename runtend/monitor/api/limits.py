"""Keeps the API from being overloaded: by one request, by one token, or by many links."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtend.monitor.store import StoreError
from runtend.monitor.store.team.tokens import Tokens
from runtend.protocol.events import MAX_BATCH_BYTES, MAX_CALM_PAUSE_S, MAX_PAUSE_S, Seconds
from runtend.protocol.settings import Settings

BURST_S = 10
REMEMBERED_TOKENS = 10_000
REPORT_FROM_S = 0.25  # So each process can let a token run this much further ahead.
# For each API process.
BATCHES_PER_S = 200
CALM_BATCHES_PER_S = 25
WINDOW_S = 15  # A live link speaks at least this often.


class BodyLimit:
    """Stops reading at the limit, whatever Content-Length claims."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BATCH_BYTES:
                raise HTTPException(413, f"the body is over the limit of {MAX_BATCH_BYTES} bytes")
            return message

        await self._app(scope, counted, send)


@dataclass
class _Use:
    """Of one limit, by one token."""

    mark: float = 0  # On the monotonic clock.
    unreported_s: Seconds = 0

    def add(self, cost_s: Seconds) -> None:
        self.mark, self.unreported_s = max(self.mark, time.monotonic()) + cost_s, self.unreported_s + cost_s


class Throttle:
    """Keeps one token's flood from delaying the others. It refuses before any of the body is parsed.

    Each request pushes its token's marks ahead by what it costs. A mark may run a burst ahead of the clock.
    The marks of all API processes meet in Redis, though not at each request.
    """

    def __init__(self, app: ASGIApp, settings: Callable[[], Settings], tokens: Tokens) -> None:
        self._app = app
        self._settings = settings
        self._tokens = tokens
        self._uses = lru_cache(REMEMBERED_TOKENS)(lambda _: {"requests_per_s": _Use(), "kb_per_s": _Use()})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1/"):
            return await self._app(scope, receive, send)
        token = Headers(scope=scope).get("authorization", "").partition(" ")[2].strip()[:200]
        limits = self._settings().limits
        uses = self._uses(token)
        if any(use.unreported_s >= REPORT_FROM_S for use in uses.values()):
            await self._report(token, list(uses.values()))
        # Messages must still get out to a link whose output is held back.
        if scope["path"] == "/v1/poll":
            name = "requests_per_s"
        else:
            name = max(uses, key=lambda name: uses[name].mark)
        if (wait_s := uses[name].mark - time.monotonic() - BURST_S) > 0:
            detail = f"this token is over limits.{name}; send this again later"
            refusal = JSONResponse({"detail": detail}, 429, {"Retry-After": str(math.ceil(wait_s))})
            return await refusal(scope, receive, send)
        uses["requests_per_s"].add(1 / limits.requests_per_s)

        async def counted() -> Message:
            message = await receive()
            uses["kb_per_s"].add(len(message.get("body", b"")) / 1024 / limits.kb_per_s)
            return message

        return await self._app(scope, counted, send)

    async def _report(self, token: str, uses: list[_Use]) -> None:
        costs = [use.unreported_s for use in uses]
        for use in uses:
            use.unreported_s = 0
        with suppress(StoreError):  # This process's own marks still hold.
            for use, ahead_s in zip(uses, await asyncio.to_thread(self._tokens.charge, token, costs), strict=True):
                use.mark = max(use.mark, time.monotonic() + ahead_s + use.unreported_s)


class BatchInterval:
    """Asks links to send less often when there are many. A request costs far more than the events in it."""

    def __init__(self) -> None:
        self._heard: set[str] = set()
        self._heard_before = 0
        self._window_ends = 0.0

    def pauses_for(self, spool: str) -> dict[str, Seconds]:
        """The fields of `Accepted`."""
        if (now := time.monotonic()) > self._window_ends:
            self._heard_before = len(self._heard)
            self._heard = set()
            self._window_ends = now + WINDOW_S
        self._heard.add(spool)
        links = max(self._heard_before, len(self._heard))
        return {
            "pause_s": min(links / BATCHES_PER_S, MAX_PAUSE_S),
            "calm_pause_s": min(links / CALM_BATCHES_PER_S, MAX_CALM_PAUSE_S),
        }
