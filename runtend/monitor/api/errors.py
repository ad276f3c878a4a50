"""The answers to a refusal, to bad input and to a failing Redis: JSON for a program, and a page for a person."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from runtend.monitor.dashboard.render import page
from runtend.monitor.store import StoreError, is_full
from runtend.text.display import brief

NAMED_PROBLEMS = 5
PLACE_CHARS = 120
PROBLEM_CHARS = 200
WORDS_FOR_A_PERSON = {404: "there is no such page", 405: "this address is not a page that can be opened"}


def add_error_handlers(app: FastAPI) -> None:
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(StoreError)(_store_unavailable)


def _is_for_a_person(request: Request) -> bool:
    return not request.url.path.startswith("/v1/") and "text/html" in request.headers.get("accept", "")


async def _refused(request: Request, error: HTTPException) -> Response:
    if _is_for_a_person(request):
        return page("refused.html", error.status_code, detail=WORDS_FOR_A_PERSON.get(error.status_code, error.detail))
    return await http_exception_handler(request, error)


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    """Unlike FastAPI's own answer, this echoes no input, and tells a link which events to give up on."""
    problems = error.errors()
    detail = "; ".join(_describe(problem) for problem in problems[:NAMED_PROBLEMS])
    if _is_for_a_person(request):
        return page("refused.html", 422, detail=detail)

    bad_events = set()
    for problem in problems:
        match problem["loc"]:
            case ("body", "events", index, *_):
                bad_events.add(index)
    return JSONResponse({"detail": detail, "bad_events": sorted(bad_events)}, 422)


def _describe(problem: dict[str, Any]) -> str:
    steps = problem["loc"]
    if len(steps) > 1:
        steps = steps[1:]  # The first says only whether it is in the body or in the query.
    place = ".".join(map(str, steps))  # It can hold a name of the caller's choosing, so it is bounded too.
    return f"{brief(place, PLACE_CHARS)}: {brief(problem['msg'], PROBLEM_CHARS)}"


async def _store_unavailable(request: Request, error: Exception) -> Response:
    if is_full(error):
        detail = "the monitor's Redis is full: an admin must raise its maxmemory, or free its disk"
    else:
        detail = "the monitor cannot use its Redis"
    return await _refused(request, HTTPException(503, detail))
