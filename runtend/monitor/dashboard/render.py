"""Renders pages, with everything escaped and nothing loaded from elsewhere."""

from collections.abc import Callable, Coroutine
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from runtend import __version__
from runtend.monitor.dashboard.tones import tone
from runtend.protocol.attention import standing_of
from runtend.protocol.events import Timestamp
from runtend.protocol.filters import Filter
from runtend.protocol.wording import phrases
from runtend.protocol.wording.rows import health_word, rough, row_of
from runtend.protocol.wording.sample import describe_sample
from runtend.text.display import counted, duration, printable

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _time(moment: Timestamp) -> Markup:
    """Write a time in UTC. The page's script turns it into the reader's own time."""
    when = datetime.fromtimestamp(moment, timezone.utc)
    return Markup(f'<time datetime="{when:%Y-%m-%dT%H:%M:%SZ}">{when:%Y-%m-%d %H:%M:%S} UTC</time>')


def _address(path: str, wanted: Filter, **changes: Any) -> str:
    """Return the address of a list with the same filter, but for these changes."""
    return f"{path}?{urlencode(wanted.model_dump(exclude_defaults=True) | changes)}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {
    "duration": duration,
    "time": _time,
    "printable": printable,
    "count": "{:,}".format,
    "counted": counted,
    "rough": rough,
}
_TEMPLATES.globals |= {
    "version": __version__,
    "words": phrases,
    "describe_sample": describe_sample,
    "address": _address,
    "standing_of": standing_of,
    "row_of": row_of,
    "health_word": health_word,
    "tone": tone,
}


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    values.setdefault("visitor", None)
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status, HEADERS)


def redirect(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303, HEADERS)


class PageRoute(APIRoute):
    """Answers a refusal with a page, and a missing login with the way to one."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_for_a_person(request: Request) -> Response:
            try:
                return await handle(request)
            except HTTPException as refusal:
                if refusal.status_code == 401:
                    return redirect(f"/login?then={quote(_way_back(request))}")
                return page("refused.html", refusal.status_code, detail=refusal.detail)

        return handle_for_a_person


def _way_back(request: Request) -> str:
    """Return where to go after logging in. A form is not sent again."""
    if request.method != "GET":
        return "/"
    return address_of(request)


def address_of(request: Request) -> str:
    """Return the page's path and query. The query is encoded afresh, since a browser leaves some signs as typed."""
    query = urlencode(request.query_params.multi_items())
    return f"{request.url.path}?{query}".rstrip("?")
