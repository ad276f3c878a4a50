import asyncio
import time

from fastapi import APIRouter, HTTPException
from fastapi.concurrency import run_in_threadpool

from runtend.api.context import Caller, TheMonitor
from runtend.core.jobs.checks import Verdict

router = APIRouter(prefix="/v1/judge", tags=["status"])

WORKER_WAIT_S = 15


@router.post("/test")
async def test_judge(caller: Caller, monitor: TheMonitor) -> Verdict:
    """Have a worker make one real call, on the caller's budget. With no judge set, `by` is `rules`."""
    probes = monitor.store.probes
    ref = await run_in_threadpool(probes.start, caller.name)
    deadline = time.monotonic() + (await run_in_threadpool(monitor.settings)).judge.timeout_s + WORKER_WAIT_S
    while time.monotonic() < deadline:
        if verdict := await run_in_threadpool(probes.result, ref):
            return verdict
        await asyncio.sleep(0.1)
    raise HTTPException(504, "no worker took the call; start one for the `judge` queue")
