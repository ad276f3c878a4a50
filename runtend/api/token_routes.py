"""Tokens, for admins."""

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field

from runtend.api.context import Caller, TheMonitor, require_admin
from runtend.core.status import TokenInfo
from runtend.store.tokens import new_token

router = APIRouter(prefix="/v1/tokens", tags=["tokens"], dependencies=[Depends(require_admin)])


class TokenRequest(BaseModel):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$", description="The user; case is ignored")
    admin: bool = False


class NewToken(BaseModel):
    token: str = Field(description="Shown this once: only its hash is stored")


@router.post("", status_code=201)
def create_token(request: TokenRequest, monitor: TheMonitor) -> NewToken:
    token = new_token()
    monitor.store.tokens.add(token, request.name.lower(), admin=request.admin)
    return NewToken(token=token)


@router.get("")
def list_tokens(monitor: TheMonitor) -> list[TokenInfo]:
    return monitor.store.tokens.all()


@router.delete("/{name_or_id}")
def revoke_tokens(name_or_id: str, caller: Caller, monitor: TheMonitor) -> list[TokenInfo]:
    """Revoke one token by its id, or all of a user's by name."""
    chosen = [info for info in monitor.store.tokens.all() if name_or_id.lower() in (info.name, info.id)]
    if not chosen:
        raise HTTPException(404, "no token has this name or id")
    if caller in chosen:
        raise HTTPException(409, "a token cannot revoke itself; use another admin's")
    monitor.store.tokens.revoke({info.id for info in chosen})
    return chosen
