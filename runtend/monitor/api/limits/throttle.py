"""Keeps one token's flood from delaying the others. It refuses a request before any of its body is parsed.

A token has a mark for each limit, and each request pushes the marks ahead by what it costs. A mark may run a burst
ahead of the clock. The marks of all API processes meet in Redis, though not at each request.
"""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtend.monitor.store import StoreError
from runtend.monitor.store.team.tokens import Tokens
from runtend.protocol.events import Seconds
from runtend.protocol.settings import Settings

BURST_S = 10
REMEMBERED_TOKENS = 10_000
MAX_TOKEN_CHARS = 200
REPORT_FROM_S = 0.25  # Each process can let a token run this much further ahead before Redis hears of it.
KILOBYTE = 1024


@dataclass
class _Use:
    """One token's use of one limit."""

    limit: str
    mark: float = 0  # It is a time on the monotonic clock.
    unreported_s: Seconds = 0

    def add(self, cost_s: Seconds) -> None:
        self.mark = max(self.mark, time.monotonic()) + cost_s
        self.unreported_s += cost_s


def _new_uses(_token: str) -> tuple[_Use, _Use]:
    return _Use("requests_per_s"), _Use("kb_per_s")


class Throttle:
    def __init__(self, app: ASGIApp, settings: Callable[[], Settings], tokens: Tokens) -> None:
        self._app = app
        self._settings = settings
        self._tokens = tokens
        self._uses_of = lru_cache(REMEMBERED_TOKENS)(_new_uses)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1/"):
            return await self._app(scope, receive, send)

        token = _bearer_token(scope)
        limits = self._settings().limits
        requests, volume = self._uses_of(token)
        if max(requests.unreported_s, volume.unreported_s) >= REPORT_FROM_S:
            await self._report(token, [requests, volume])

        # A poll is not held to the limit on volume, since messages must still reach a link whose output is held back.
        tightest = requests
        if volume.mark > requests.mark and scope["path"] != "/v1/poll":
            tightest = volume
        wait_s = tightest.mark - time.monotonic() - BURST_S
        if wait_s > 0:
            detail = f"this token is over limits.{tightest.limit}; send this again later"
            refusal = JSONResponse({"detail": detail}, 429, {"Retry-After": str(math.ceil(wait_s))})
            return await refusal(scope, receive, send)

        async def counted() -> Message:
            message = await receive()
            volume.add(len(message.get("body", b"")) / KILOBYTE / limits.kb_per_s)
            return message

        requests.add(1 / limits.requests_per_s)
        return await self._app(scope, counted, send)

    async def _report(self, token: str, uses: list[_Use]) -> None:
        costs = [use.unreported_s for use in uses]
        for use in uses:
            use.unreported_s = 0
        with suppress(StoreError):  # This process's own marks still hold.
            shared_marks = await asyncio.to_thread(self._tokens.charge, token, costs)
            for use, ahead_s in zip(uses, shared_marks, strict=True):
                use.mark = max(use.mark, time.monotonic() + ahead_s + use.unreported_s)


def _bearer_token(scope: Scope) -> str:
    _, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
    return token.strip()[:MAX_TOKEN_CHARS]
