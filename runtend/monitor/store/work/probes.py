"""A trial call to the judge. A worker makes it, because workers hold the key and the route."""

import json
import secrets
from typing import Any

from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.refs import make_ref
from runtend.protocol.checks import Verdict

PROBE_LIFE_S = 900


class Probes:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def start(self, user: str, changes: dict[str, Any] | None = None) -> str:
        """Send a probe's task, and return its ref. `changes` are settings to try before they are saved."""
        ref = make_ref(user, secrets.token_hex(8))
        if changes:
            self._backend.redis.set(keys.TRIED + ref, json.dumps(changes), ex=PROBE_LIFE_S)
        self._backend.redis.set(keys.UNCLAIMED + ref, "", ex=PROBE_LIFE_S)
        self._backend.dispatcher.probe(ref)
        return ref

    def claim(self, ref: str) -> bool:
        """Return True to the first caller, and only while someone may still be waiting."""
        return bool(self._backend.redis.delete(keys.UNCLAIMED + ref))

    def changes(self, ref: str) -> dict[str, Any]:
        return dict(json.loads(self._backend.redis.get(keys.TRIED + ref) or "{}"))

    def finish(self, ref: str, verdict: Verdict) -> None:
        self._backend.redis.set(keys.PROBE + ref, verdict.model_dump_json(), ex=PROBE_LIFE_S)

    def result(self, ref: str) -> Verdict | None:
        stored = self._backend.redis.get(keys.PROBE + ref)
        if stored:
            return Verdict.model_validate_json(stored)
        return None
