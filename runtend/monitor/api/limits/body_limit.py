"""The limit on the size of one request."""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtend.protocol.events import MAX_BATCH_BYTES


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
