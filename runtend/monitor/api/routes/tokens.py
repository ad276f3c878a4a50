"""Tokens and members, for admins, and the way from a token to the dashboard."""

import logging
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Query

from runtend.monitor.api.bodies import TokenBody
from runtend.monitor.api.context import Bearer, Caller, Monitor, TheMonitor, require_admin
from runtend.protocol.members import NAME_PATTERN, Holdings, ListedToken, NewToken, StartedAfresh
from runtend.protocol.status import TokenInfo
from runtend.system.credentials import new_token

log = logging.getLogger(__name__)
router = APIRouter(prefix="/v1", tags=["tokens"])
FOR_ADMINS = [Depends(require_admin)]

Member = Annotated[str, Path(pattern=NAME_PATTERN, description="Case is ignored")]


@router.post("/tokens", status_code=201, dependencies=FOR_ADMINS)
def create_token(request: TokenBody, caller: Caller, monitor: TheMonitor) -> NewToken:
    """Make a token. This deletes nothing, and leaves the name's other tokens as they are."""
    name = request.name.lower()
    held = monitor.store.members.holdings(name)
    token = new_token()
    token_id = monitor.store.tokens.add(token, name, admin=request.admin, label=request.label.strip())
    log.info("token created", extra={"fields": {"by": caller.name, "user": name, "admin": request.admin}})
    if held.is_empty:
        in_use = None
    else:
        in_use = held
    return NewToken(token=token, id=token_id, public_url=monitor.settings().public_url, in_use=in_use)


@router.get("/tokens", dependencies=FOR_ADMINS)
def list_tokens(monitor: TheMonitor) -> list[ListedToken]:
    return monitor.store.tokens.listed()


@router.delete("/tokens/{name_or_id}", dependencies=FOR_ADMINS)
def revoke_tokens(name_or_id: str, caller: Caller, monitor: TheMonitor) -> list[ListedToken]:
    """Revoke one token by its id, or all of a user's by name. The user's data is kept."""
    tokens = monitor.store.tokens.listed()
    chosen = [token for token in tokens if token.id == name_or_id.lower()]
    if not chosen:
        chosen = [token for token in tokens if token.name == name_or_id.lower()]
    if not chosen:
        raise HTTPException(404, "no token has this name or id")
    _revoke(chosen, caller, monitor)
    return chosen


@router.get("/members/{name}", dependencies=FOR_ADMINS)
def holdings(name: Member, monitor: TheMonitor) -> Holdings:
    """Count what is kept under a name, whether or not it has a token."""
    held = monitor.store.members.holdings(name.lower())
    if held.is_empty:
        raise HTTPException(404, f"nothing is kept under the name {name.lower()}")
    return held


@router.delete("/members/{name}", dependencies=FOR_ADMINS)
def start_afresh(
    name: Member, caller: Caller, monitor: TheMonitor, confirm: Annotated[str, Query(description="The name again")] = ""
) -> StartedAfresh:
    """Free a name for someone else: revoke its tokens and delete its data. Its lessons move to another name."""
    name = name.lower()
    held = holdings(name, monitor)
    if confirm.strip().lower() != name:
        raise HTTPException(409, f"nothing was deleted: to confirm, give the name {name} again")
    _revoke([token for token in monitor.store.tokens.listed() if token.name == name], caller, monitor)
    former = monitor.store.members.start_afresh(name)
    log.info("a name starts afresh", extra={"fields": {"by": caller.name, "user": name}})
    return StartedAfresh(had=held, lessons_moved_to=former)


@router.post("/logins", status_code=201)
def new_login_code(_: Caller, bearer: Bearer, monitor: TheMonitor) -> dict[str, str]:
    """Make a `code` for `/login?code=`. It works once, within two minutes."""
    assert bearer
    return {"code": monitor.store.logins.new_code(bearer.credentials)}


def _revoke(tokens: list[ListedToken], caller: TokenInfo, monitor: Monitor) -> None:
    """Revoke all of these tokens or none."""
    for token in tokens:
        if token.own:
            raise HTTPException(409, f"nothing was changed: {token.id} is the monitor's own token, which it needs")
        if token.id == caller.id:
            raise HTTPException(409, f"nothing was changed: {token.id} cannot revoke itself; use another admin's token")
    ids = {token.id for token in tokens}
    monitor.store.tokens.revoke(ids)
    log.info("tokens revoked", extra={"fields": {"by": caller.name, "ids": sorted(ids)}})
