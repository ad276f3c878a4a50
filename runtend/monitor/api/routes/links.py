"""What a link calls: batches in, messages out."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from runtend.monitor.api.bodies import AnswerBody, BatchBody, PollBody
from runtend.monitor.api.context import (
    MAX_MACHINE_CHARS,
    Bearer,
    Caller,
    Monitor,
    TheMonitor,
    authenticate,
    machine_of,
    unknown_token,
)
from runtend.monitor.store import StoreError
from runtend.monitor.store.limits import MAX_UNREAD_BYTES
from runtend.monitor.store.work.ingest import StreamFullError
from runtend.protocol.events import Accepted, Batch, SessionOpened, Started
from runtend.protocol.messages import Mail, Poll
from runtend.protocol.overrides import SurfaceChoices

router = APIRouter(prefix="/v1", tags=["link"])

RECHECK_S = 20  # Each look also notes that the session is there, which an alarm asks about.
MAX_VERSION_CHARS = 40


class _BatchRoute(APIRoute):
    """Takes a valid batch past FastAPI's dependencies, which cost more than to store it.

    Any other request goes the usual way, so that FastAPI says what is wrong with it.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        explain = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                batch = BatchBody.model_validate_json(await request.body())
            except ClientDisconnect:
                return Response(status_code=400)
            except ValidationError:
                return await explain(request)
            accepted = await post_batch(batch, request)
            return Response(accepted.model_dump_json(), media_type="application/json")

        return handle


async def post_batch(batch: BatchBody, request: Request) -> Accepted:
    """Accept events. Repeats are dropped by spool id and sequence number, so resending is safe."""
    monitor: Monitor = request.app.state.monitor
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    if scheme.lower() != "bearer":
        raise unknown_token()
    try:
        stored = await monitor.batches.store(token, batch)
    except StreamFullError:
        raise HTTPException(
            429, f"a watch has over {MAX_UNREAD_BYTES} bytes that no worker has read; send this again later"
        ) from None
    if not stored:
        raise unknown_token()

    monitor.last_used = time.monotonic()
    await _note_contact(request, stored.user, machine_of(request) or _machine_in(batch), monitor)
    return monitor.batch_interval.with_pauses(stored.accepted, batch.spool)


router.add_api_route(
    "/batches", post_batch, methods=["POST"], dependencies=[Depends(authenticate)], route_class_override=_BatchRoute
)


@router.post("/poll")
async def poll_messages(poll: PollBody, request: Request, caller: Caller, bearer: Bearer, monitor: TheMonitor) -> Mail:
    """Wait up to `wait_s` for messages. They stay pending until a `receipt` event says `seen`."""
    deadline = time.monotonic() + poll.wait_s
    await _note_contact(request, caller.name, machine_of(request), monitor)
    with monitor.long_polls.waiting(caller.name, poll.sessions) as changed:
        while True:
            changed.clear()
            answer = await run_in_threadpool(_collect, monitor, caller.name, poll)
            left_s = deadline - time.monotonic()
            has_news = answer.messages or answer.gone or answer.questions or answer.desktop or answer.surface
            if has_news or left_s <= 0:
                return answer

            try:
                await asyncio.wait_for(changed.wait(), min(left_s, RECHECK_S))
            except TimeoutError:
                if left_s <= RECHECK_S:
                    return answer
            await run_in_threadpool(authenticate, monitor, bearer)  # It may have been revoked meanwhile.


@router.post("/answers")
def post_answer(answer: AnswerBody, caller: Caller, monitor: TheMonitor) -> dict[str, bool]:
    """Report what the host's model made of a question. It is not taken after the question's deadline, or twice."""
    return {"taken": monitor.store.schedule.take_answer(caller.name, answer)}


def _machine_in(batch: Batch) -> str:
    """Return the machine that a batch names. An adapter that uses the API directly may send no header for it."""
    for event in batch.events:
        if isinstance(event, SessionOpened | Started):
            return event.machine[:MAX_MACHINE_CHARS]
    return ""


async def _note_contact(request: Request, user: str, machine: str, monitor: Monitor) -> None:
    version = request.headers.get("user-agent", "").removeprefix("runtend/")[:MAX_VERSION_CHARS]
    members = monitor.store.members
    if machine and members.is_news(user, machine, version):
        with suppress(StoreError):  # A Redis that is full must still hand out messages.
            await run_in_threadpool(members.note_contact, user, machine, version)


def _collect(monitor: Monitor, user: str, poll: Poll) -> Mail:
    """Return the pending mail, with the choices for the tool surface if the link has other ones."""
    answer = monitor.store.outbox.collect(user, poll)
    if not poll.surface_mark:
        return answer
    overrides = monitor.store.overrides
    choices = SurfaceChoices.of(monitor.base_settings(), overrides.team(), overrides.preferences(user))
    if choices.mark == poll.surface_mark:
        return answer
    return answer.model_copy(update={"surface": choices})
