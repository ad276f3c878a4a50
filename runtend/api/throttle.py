"""Keeps one token's flood from delaying the others. It refuses before any of the body is parsed."""

import math
import time
from collections.abc import Callable
from functools import lru_cache

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtend.core.settings import Settings

BURST_S = 10
REMEMBERED_TOKENS = 10_000


class Throttle:
    """Each request pushes its token's marks ahead by what it costs. A mark may run a burst ahead of the clock."""

    def __init__(self, app: ASGIApp, settings: Callable[[], Settings]) -> None:
        self._app, self._settings = app, settings
        self._marks = lru_cache(REMEMBERED_TOKENS)(lambda _: {"requests_per_s": 0.0, "kb_per_s": 0.0})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1/"):
            return await self._app(scope, receive, send)
        limits, now = self._settings().limits, time.monotonic()
        marks = self._marks(Headers(scope=scope).get("authorization", "").partition(" ")[2].strip()[:200])
        name = max(marks, key=marks.__getitem__)
        # Messages must still get out to a link whose output is held back.
        if (wait_s := marks["requests_per_s" if scope["path"] == "/v1/poll" else name] - now - BURST_S) > 0:
            detail = f"this token is over limits.{name}; send this again later"
            return await JSONResponse({"detail": detail}, 429, {"Retry-After": str(math.ceil(wait_s))})(
                scope, receive, send
            )
        marks["requests_per_s"] = max(marks["requests_per_s"], now) + 1 / limits.requests_per_s

        async def counted() -> Message:
            message = await receive()
            marks["kb_per_s"] = max(marks["kb_per_s"], now) + len(message.get("body", b"")) / 1024 / limits.kb_per_s
            return message

        return await self._app(scope, counted, send)
