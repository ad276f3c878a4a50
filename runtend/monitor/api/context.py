"""What a route works with, and who is calling."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from runtend.monitor.api.group_commit import GroupCommit
from runtend.monitor.api.limits.batch_interval import BatchInterval
from runtend.monitor.api.long_polls import LongPolls
from runtend.monitor.store import Store
from runtend.protocol.settings import Settings
from runtend.protocol.status import TokenInfo
from runtend.system.home import Home

MAX_MACHINE_CHARS = 100


@dataclass
class Monitor:
    store: Store
    base_settings: Callable[[], Settings]  # They come from the file and the environment.
    home: Home
    long_polls: LongPolls = field(default_factory=LongPolls)
    batch_interval: BatchInterval = field(default_factory=BatchInterval)
    flower_url: str | None = None  # It is set if a Flower was started with this monitor.
    last_used: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.settings = self.store.overrides.over(self.base_settings)
        self.batches = GroupCommit(self.store)


async def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


TheMonitor = Annotated[Monitor, Depends(_monitor)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def unknown_token() -> HTTPException:
    return HTTPException(401, "the bearer token is missing, unknown or revoked", {"WWW-Authenticate": "Bearer"})


def identify(monitor: TheMonitor, bearer: Bearer) -> TokenInfo:
    if not bearer:
        raise unknown_token()
    caller = monitor.store.tokens.find(bearer.credentials)
    if not caller:
        raise unknown_token()
    return caller


def authenticate(monitor: TheMonitor, bearer: Bearer) -> TokenInfo:
    caller = identify(monitor, bearer)
    monitor.last_used = time.monotonic()
    return caller


def machine_of(request: Request) -> str:
    """Return the name of the caller's machine, or an empty string if the request does not say."""
    return unquote(request.headers.get("runtend-machine", ""))[:MAX_MACHINE_CHARS]


def note_use(token: TokenInfo, request: Request, monitor: Monitor) -> None:
    """Note where and when a token was used, by which an admin tells a lost laptop's token from the others."""
    monitor.store.tokens.note_use(token.id, machine_of(request))


def _caller(request: Request, monitor: TheMonitor, bearer: Bearer) -> TokenInfo:
    caller = authenticate(monitor, bearer)
    note_use(caller, request, monitor)
    return caller


Caller = Annotated[TokenInfo, Depends(_caller)]


def reachable_user(caller: TokenInfo, user: str | None) -> str:
    """Return the user whose data a request is about, who is the caller unless an admin names another."""
    if user not in (None, caller.name) and not caller.admin:
        raise HTTPException(403, "only an admin can reach another member's watches and sessions")
    return user or caller.name


async def _owner(caller: Caller, owner: Annotated[str | None, Query(description="For admins")] = None) -> str:
    return reachable_user(caller, owner)


Owner = Annotated[str, Depends(_owner)]


async def require_admin(caller: Caller) -> None:
    if not caller.admin:
        raise HTTPException(403, "this needs an admin's token")
