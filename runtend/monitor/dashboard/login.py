"""Logging in and out, and the checks of who is looking and of whether a form came from our own page."""

import hashlib
import hmac
import re
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from runtend.monitor.api.context import TheMonitor, note_use
from runtend.monitor.dashboard.render import PageRoute, address_of, page, redirect
from runtend.monitor.store.team.tokens import LOGIN_S
from runtend.monitor.store.watches.catalogue import Catalogue
from runtend.protocol.status import TokenInfo

router = APIRouter(route_class=PageRoute)

# After a login or a button the browser goes only to a path of ours, never to another site.
_OUR_PATH = re.compile(r"(/[\w.:@-]+)+(\?[\w.%+=&~*-]*)?")


@dataclass(frozen=True)
class Visitor:
    caller: TokenInfo
    cookie: str
    address: str  # That of the page, with its search, to which a button on it comes back.
    catalogue: Catalogue

    @cached_property
    def needing(self) -> int:
        """The number of their own sessions and jobs that need attention."""
        return self.catalogue.count_needing_attention(self.caller)

    @property
    def csrf(self) -> str:
        return hashlib.sha256(f"csrf {self.cookie}".encode()).hexdigest()


def _cookie_name(request: Request) -> str:
    return f"runtend-{request.url.port or 0}"  # Browsers share a host's cookies between its ports.


def _visitor(request: Request, monitor: TheMonitor) -> Visitor:
    cookie = request.cookies.get(_cookie_name(request), "")
    caller = monitor.store.logins.find(cookie)
    if not caller:
        raise HTTPException(401)
    monitor.last_used = time.monotonic()
    note_use(caller, request, monitor)
    return Visitor(caller, cookie, address_of(request), monitor.store.catalogue)


LoggedIn = Annotated[Visitor, Depends(_visitor)]


async def _check_csrf(visitor: LoggedIn, csrf: Annotated[str, Form()] = "") -> Visitor:
    if not hmac.compare_digest(csrf.encode(), visitor.csrf.encode()):
        raise HTTPException(403, "this form is out of date, or came from another site; reload the page")
    return visitor


CsrfChecked = Annotated[Visitor, Depends(_check_csrf)]


def _ours_or_the_overview(then: Annotated[str, Form()] = "/") -> str:
    if _OUR_PATH.fullmatch(then):
        return then
    return "/"


WayBack = Annotated[str, Depends(_ours_or_the_overview)]  # The address of the page that a form was on.


@router.get("/login")
def login_page(request: Request, monitor: TheMonitor, code: str = "", then: str = "/") -> Response:
    if not code:
        return page("login.html", then=then, problem=None)
    cookie = monitor.store.logins.with_code(code)
    if not cookie:
        return page("login.html", then=then, problem="That link has been used, or is too old.")
    return _logged_in(request, cookie, then)


@router.post("/login")
def log_in(
    request: Request, monitor: TheMonitor, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise HTTPException(403, "this form came from another site")
    cookie = monitor.store.logins.with_token(token.strip())
    if not cookie:
        return page("login.html", 401, then=then, problem="That token is unknown or revoked.")
    return _logged_in(request, cookie, then)


@router.post("/logout")
def log_out(visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    monitor.store.logins.end(visitor.cookie)
    return redirect("/login")


def is_secure(request: Request) -> bool:
    return "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))


def _logged_in(request: Request, cookie: str, then: str) -> Response:
    response = redirect(_ours_or_the_overview(then))
    response.set_cookie(
        _cookie_name(request), cookie, LOGIN_S, secure=is_secure(request), httponly=True, samesite="lax"
    )
    return response
