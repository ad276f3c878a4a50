"""Claiming and committing, as a digest, a check and an escalation all do.

A claim stores a fresh token, and moves the work's time in its sorted set to the end of the lease. If the worker dies
or freezes, the work falls due again and the next claim replaces the token. A commit with an old token changes nothing.
"""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.refs import owner_of, subject_of
from runtend.protocol.events import Seconds


@dataclass(frozen=True)
class Lease:
    ref: str
    token: str

    @property
    def user(self) -> str:
        return owner_of(self.ref)

    @property
    def is_session(self) -> bool:
        return subject_of(self.ref).is_session


def claim(backend: Backend, script: str, lease_s: Seconds, *arguments: str | int) -> tuple[str, list[Any]] | None:
    """Return the token and what the script read under it, or None if there is nothing to claim."""
    token = secrets.token_hex(8)
    fields = backend.run(script, token, lease_s, *arguments)
    if fields:
        return token, fields
    return None


def commit(backend: Backend, script: str, lease: Lease, changes: Mapping[str, object]) -> bool:
    """Return False if the lease has passed to another worker."""
    return bool(backend.run(script, *commit_arguments(lease, changes)))


def commit_arguments(lease: Lease, changes: Mapping[str, object]) -> tuple[str, str, str]:
    """Return the arguments that every commit begins with."""
    return lease.ref, lease.token, json.dumps(without_nulls(changes))


def without_nulls(fields: Mapping[str, object]) -> dict[str, object]:
    """Drop the fields that are None, because Lua takes JSON's null for true."""
    return {name: value for name, value in fields.items() if value is not None}
