"""Answers to health probes. They need no token, and say nothing of any user or job."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from runtend.monitor.api.context import TheMonitor

router = APIRouter(tags=["operations"])


@router.get("/livez")
def livez(monitor: TheMonitor) -> dict[str, str]:
    """Answer 200 while the API can use its Redis."""
    monitor.store.ping()
    return {"status": "ok"}


@router.get("/healthz", responses={503: {"description": "The workers are behind"}})
def healthz(monitor: TheMonitor) -> JSONResponse:
    """Answer 200 while events are being read and checks are being made."""
    monitor.store.metrics.try_a_write()
    load = monitor.store.metrics.load()
    problem = load.problem(monitor.settings().judge.timeout_s)
    if problem:
        return JSONResponse({"status": "behind", "detail": problem, **load.model_dump()}, 503)
    return JSONResponse({"status": "ok", **load.model_dump()})
