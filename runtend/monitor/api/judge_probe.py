"""Has a worker make one trial call to the judge, and waits for its verdict."""

import asyncio
import time
from typing import Any

from fastapi import HTTPException
from fastapi.concurrency import run_in_threadpool

from runtend.monitor.api.context import Monitor
from runtend.monitor.changeable import overridden
from runtend.protocol.checks import Verdict

WORKER_WAIT_S = 15  # For a worker to take the call, and again for it to report once the judge's time is up.


async def probe_judge(user: str, monitor: Monitor, changes: dict[str, Any]) -> Verdict:
    """`changes` are settings to try, and they hold for the wait too."""
    probes = monitor.store.probes
    timeout_s = overridden(await run_in_threadpool(monitor.settings), changes).judge.timeout_s
    ref = await run_in_threadpool(probes.start, user, changes)
    if verdict := await _verdict(monitor, ref, WORKER_WAIT_S):
        return verdict
    # If we can claim it, no worker has. And then none pays for a call that nobody waits for.
    if await run_in_threadpool(probes.claim, ref):
        raise HTTPException(504, "no worker took the call; start one for the `judge` queue")
    if verdict := await _verdict(monitor, ref, timeout_s + WORKER_WAIT_S):
        return verdict
    raise HTTPException(504, "a worker took the call and never reported back; its log should say why")


async def _verdict(monitor: Monitor, ref: str, wait_s: float) -> Verdict | None:
    deadline = time.monotonic() + wait_s
    while time.monotonic() < deadline:
        if verdict := await run_in_threadpool(monitor.store.probes.result, ref):
            return verdict
        await asyncio.sleep(0.1)
    return None
