"""The team's members, with their machines and tokens, for admins. Every form ends in a redirect."""

import re
from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import BaseModel

from runtend.monitor.api.bodies import TokenBody
from runtend.monitor.api.context import Monitor, TheMonitor
from runtend.monitor.api.routes import tokens as routes
from runtend.monitor.dashboard.login import CsrfChecked, LoggedIn, Visitor, is_secure
from runtend.monitor.dashboard.render import PageRoute, page, redirect
from runtend.protocol.members import MAX_LABEL, NAME_PATTERN, Holdings

router = APIRouter(prefix="/team", route_class=PageRoute)

NAME_RULE = "A name begins with a letter or a digit, and has up to 64 of those and of . _ @ and -."
# Redis never holds a token, so the browser itself carries a new one through the redirect.
NEW_TOKEN_COOKIE = "runtend-new-token"

Text = Annotated[str, Form()]


class TeamNote(BaseModel):
    """What a form leaves for the page that follows it."""

    good: str = ""
    bad: str = ""
    typed_name: str = ""
    typed_label: str = ""
    made_id: str = ""
    to_start_afresh: str = ""
    held: Holdings | None = None  # This belongs to the name that got a token, or is to start afresh.


@router.get("")
def team_page(request: Request, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    _require_admin(visitor)
    store = monitor.store
    settings = monitor.settings()
    note = store.page_notes.take(visitor.cookie, TeamNote) or TeamNote()

    # A new token is shown only on the page that follows the form that made it.
    new_token = request.cookies.get(NEW_TOKEN_COOKIE, "")
    made = store.tokens.find(new_token)
    if made and made.id != note.made_id:
        made = None

    tokens = defaultdict(list)
    for token in store.tokens.listed():
        tokens[token.name].append(token)
    response = page(
        "team.html",
        visitor=visitor,
        note=note,
        made=made,
        new_token=new_token,
        public_url=settings.public_url,
        members=[(name, held, store.members.machines(name)) for name, held in tokens.items()],
        flower=settings.flower_url or monitor.flower_url,
        now=store.now(),
        max_label=MAX_LABEL,
    )
    if new_token:
        response.delete_cookie(NEW_TOKEN_COOKIE, path=router.prefix)
    return response


@router.post("")
def add_token(
    request: Request,
    visitor: CsrfChecked,
    monitor: TheMonitor,
    name: Text = "",
    label: Annotated[str, Form(max_length=MAX_LABEL)] = "",
    admin: Annotated[bool, Form()] = False,
) -> Response:
    _require_admin(visitor)
    if not re.fullmatch(NAME_PATTERN, name.strip()):
        return _back(visitor, monitor, TeamNote(bad=NAME_RULE, typed_name=name, typed_label=label))
    wanted = TokenBody(name=name.strip(), admin=admin, label=label)
    made = routes.create_token(wanted, visitor.caller, monitor)
    response = _back(visitor, monitor, TeamNote(made_id=made.id, held=made.in_use))
    response.set_cookie(
        NEW_TOKEN_COOKIE, made.token, path=router.prefix, secure=is_secure(request), httponly=True, samesite="strict"
    )
    return response


@router.post("/{token}/revoke")
def revoke(token: str, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    _require_admin(visitor)
    revoked = routes.revoke_tokens(token, visitor.caller, monitor)
    ids = ", ".join(each.id for each in revoked)
    words = f"Revoked {ids}. All that {revoked[0].name} had is kept, and any token for that name reaches it."
    return _back(visitor, monitor, TeamNote(good=words))


@router.post("/afresh")
def start_afresh(visitor: CsrfChecked, monitor: TheMonitor, name: Text = "", confirm: Text = "") -> Response:
    """Without `confirm`, this only shows what would be deleted."""
    _require_admin(visitor)
    name = name.strip().lower()
    if not re.fullmatch(NAME_PATTERN, name):
        return _back(visitor, monitor, TeamNote(bad=NAME_RULE))
    try:
        if not confirm:
            return _back(visitor, monitor, TeamNote(to_start_afresh=name, held=routes.holdings(name, monitor)))
        done = routes.start_afresh(name, visitor.caller, monitor, confirm)
    except HTTPException as refusal:
        return _back(visitor, monitor, TeamNote(bad=f"{refusal.detail[0].upper()}{refusal.detail[1:]}."))
    words = f"The name {name} is free."
    if done.lessons_moved_to:
        words += f" Its lessons have moved to {done.lessons_moved_to}."
    return _back(visitor, monitor, TeamNote(good=words))


def _require_admin(visitor: Visitor) -> None:
    if not visitor.caller.admin:
        raise HTTPException(403, "only an admin can manage the team")


def _back(visitor: Visitor, monitor: Monitor, note: TeamNote) -> Response:
    monitor.store.page_notes.leave(visitor.cookie, note)
    return redirect(router.prefix)
