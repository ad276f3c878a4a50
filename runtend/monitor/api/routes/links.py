"""What a link calls: batches in, messages out."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from runtend.monitor.api.context import Bearer, Caller, Monitor, TheMonitor, authenticate, unknown_token
from runtend.monitor.store import StoreError
from runtend.monitor.store.limits import MAX_UNREAD_BYTES
from runtend.monitor.store.work.streams import StreamFullError
from runtend.protocol.events import Accepted, Batch, SessionOpened, Started
from runtend.protocol.judging import HostAnswer
from runtend.protocol.messages import Mail, Poll
from runtend.protocol.overrides import SurfaceChoices

router = APIRouter(prefix="/v1", tags=["link"])

RECHECK_S = 20  # Each look also notes that the session is there, which an alarm asks about.


# FastAPI cannot take a body whose validator is built on first use.
class BatchBody(Batch, defer_build=False, title="Batch"):
    pass


class PollBody(Poll, defer_build=False, title="Poll"):
    pass


class AnswerBody(HostAnswer, defer_build=False, title="HostAnswer"):
    pass


class _BatchRoute(APIRoute):
    """A valid batch goes past FastAPI's dependencies, which cost more than storing it. FastAPI explains the rest."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        explain = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                batch = BatchBody.model_validate_json(await request.body())
            except ClientDisconnect:
                return Response(status_code=400)
            except ValidationError:
                return await explain(request)
            return Response((await post_batch(batch, request)).model_dump_json(), media_type="application/json")

        return handle


async def post_batch(batch: BatchBody, request: Request) -> Accepted:
    """Accept events. Repeats are dropped by spool id and sequence number, so resending is safe."""
    monitor: Monitor = request.app.state.monitor
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    try:
        if scheme.lower() != "bearer" or not (stored := await monitor.batches.store(token, batch)):
            raise unknown_token()
    except StreamFullError:
        raise HTTPException(
            429, f"a watch has over {MAX_UNREAD_BYTES} bytes that no worker has read; send this again later"
        ) from None
    (user, accepted), monitor.last_used = stored, time.monotonic()
    await _note_contact(request, user, monitor, batch)
    return accepted.model_copy(update=monitor.batch_interval.pauses_for(batch.spool))


router.add_api_route(
    "/batches", post_batch, methods=["POST"], dependencies=[Depends(authenticate)], route_class_override=_BatchRoute
)


@router.post("/poll")
async def poll_messages(poll: PollBody, request: Request, caller: Caller, bearer: Bearer, monitor: TheMonitor) -> Mail:
    """Wait up to `wait_s` for messages. They stay pending until a `receipt` event says `seen`."""
    deadline = time.monotonic() + poll.wait_s
    await _note_contact(request, caller.name, monitor)
    with monitor.long_polls.waiting(caller.name, poll.sessions) as changed:
        while True:
            changed.clear()
            answer = await run_in_threadpool(_collect, monitor, caller.name, poll)
            left_s = deadline - time.monotonic()
            if answer.messages or answer.gone or answer.questions or answer.surface or left_s <= 0:
                return answer
            try:
                await asyncio.wait_for(changed.wait(), min(left_s, RECHECK_S))
            except TimeoutError:
                if left_s <= RECHECK_S:
                    return answer
            await run_in_threadpool(authenticate, monitor, bearer)  # It may have been revoked meanwhile.


@router.post("/answers")
def post_answer(answer: AnswerBody, caller: Caller, monitor: TheMonitor) -> dict[str, bool]:
    """What the host's model made of a question. It is not taken after the question's deadline, or twice."""
    return {"taken": monitor.store.schedule.take_answer(caller.name, answer)}


async def _note_contact(request: Request, user: str, monitor: Monitor, batch: Batch | None = None) -> None:
    """An older link, or another adapter, names its machine only when it begins something."""
    named = (event.machine for event in (batch.events if batch else ()) if isinstance(event, SessionOpened | Started))
    machine = (unquote(request.headers.get("runtend-machine", "")) or next(named, ""))[:100]
    version = request.headers.get("user-agent", "").removeprefix("runtend/")[:40]
    members = monitor.store.members
    if machine and members.is_news(user, machine, version):
        with suppress(StoreError):  # A Redis that is full must still hand out messages.
            await run_in_threadpool(members.note_contact, user, machine, version)


def _collect(monitor: Monitor, user: str, poll: Poll) -> Mail:
    answer = monitor.store.outbox.collect(user, poll)
    overrides = monitor.store.overrides
    if poll.surface_mark:
        choices = SurfaceChoices.of(monitor.base_settings(), overrides.team(), overrides.preferences(user))
        if choices.mark != poll.surface_mark:
            return answer.model_copy(update={"surface": choices})
    return answer
