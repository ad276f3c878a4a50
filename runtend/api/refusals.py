"""Refusing bad input quickly, by name."""

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtend.core.events import MAX_BATCH_BYTES
from runtend.core.text import brief
from runtend.store import is_full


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


async def name_the_fields(_: Request, error: RequestValidationError) -> JSONResponse:
    """Unlike FastAPI's own answer, this echoes no input, and tells a link which events to give up on."""
    problems = error.errors()
    # A place can hold a name of the caller's choosing.
    named = [
        f"{brief('.'.join(map(str, p['loc'][1:] or p['loc'])), 120)}: {brief(p['msg'], 200)}" for p in problems[:5]
    ]
    bad_events = {p["loc"][2] for p in problems if p["loc"][:2] == ("body", "events") and len(p["loc"]) > 2}
    return JSONResponse({"detail": "; ".join(named), "bad_events": sorted(bad_events)}, 422)


async def store_unavailable(_: Request, error: Exception) -> JSONResponse:
    full = "the monitor's Redis is full: an admin must raise its maxmemory, or free its disk"
    return JSONResponse({"detail": full if is_full(error) else "the monitor cannot use its Redis"}, 503)
