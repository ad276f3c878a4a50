"""Has a worker make one trial call to the judge, and waits for its verdict."""

import asyncio
import time
from typing import Any

from fastapi import HTTPException
from fastapi.concurrency import run_in_threadpool

from runtend.monitor.api.context import Monitor
from runtend.monitor.changeable import overridden
from runtend.protocol.checks import Verdict

WORKER_WAIT_S = 15  # A worker has this long to take the call, and again to report once the judge's time is up.
LOOK_EVERY_S = 0.1


async def probe_judge(user: str, monitor: Monitor, changes: dict[str, Any]) -> Verdict:
    """Return the trial's verdict. `changes` are settings to try, and a changed time limit holds for the wait too."""
    probes = monitor.store.probes
    settings = overridden(await run_in_threadpool(monitor.settings), changes)
    ref = await run_in_threadpool(probes.start, user, changes)
    verdict = await _verdict(monitor, ref, WORKER_WAIT_S)
    if verdict:
        return verdict

    # If we can claim the call, no worker has. Our claim also keeps one from paying for it later, when nobody waits.
    if await run_in_threadpool(probes.claim, ref):
        raise HTTPException(504, "no worker took the call; start one for the `judge` queue")
    verdict = await _verdict(monitor, ref, settings.judge.timeout_s + WORKER_WAIT_S)
    if verdict:
        return verdict
    raise HTTPException(504, "a worker took the call and never reported back; its log should say why")


async def _verdict(monitor: Monitor, ref: str, wait_s: float) -> Verdict | None:
    deadline = time.monotonic() + wait_s
    while time.monotonic() < deadline:
        verdict = await run_in_threadpool(monitor.store.probes.result, ref)
        if verdict:
            return verdict
        await asyncio.sleep(LOOK_EVERY_S)
    return None
