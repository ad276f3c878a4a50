"""The way in, and the digest's lease on what came in."""

import json
import secrets
from dataclasses import dataclass

from runtend.core.events import Accepted, Acknowledged, Batch, LinkEvent, Mode, Seconds, SessionOpened
from runtend.core.jobs.outgoing import Outgoing
from runtend.core.jobs.state import Watch
from runtend.core.messages import Message
from runtend.store import keys
from runtend.store.backend import Backend
from runtend.store.codec import chosen_mode, dump_watch, load_watch


class StreamFullError(Exception):
    """The workers are too far behind. The link keeps the batch and sends it again."""


@dataclass(frozen=True)
class StreamLease:
    ref: str
    token: str
    watch: Watch
    is_new: bool
    mode: Mode | None
    events: dict[str, str]  # Stream id to JSON, oldest first.
    caught_up: bool


class Streams:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def ingest(self, user: str, batch: Batch) -> Accepted:
        rows = [field for event in batch.events for field in _row(user, event)]
        result = self._backend.run("ingest", user, keys.ref(user, batch.spool), int(batch.backlog), *rows)
        if not result:
            raise StreamFullError
        wake, *refs = result
        if wake:
            self._backend.dispatcher.digest()
        unknown, refused = ([ref.partition("/")[2] for ref in group] for group in refs)
        return Accepted(unknown_watches=unknown, refused_watches=refused)

    def claim(self) -> StreamLease | None:
        token = secrets.token_hex(8)
        if not (result := self._backend.run("claim_stream", token)):
            return None
        ref, spec, state, session, more, entries = result
        events = {entry_id: fields[1] for entry_id, fields in entries}
        return StreamLease(ref, token, load_watch(spec, state), not state, chosen_mode(session), events, not more)

    def commit(self, lease: StreamLease, out: Outgoing, mode: Mode, check_in_s: Seconds | None) -> bool:
        """Store state and messages together. False if the lease ran out and another digest took over."""
        user = keys.owner(lease.ref)
        changes: dict[str, object] = {
            "read": list(lease.events),
            "bytes_change": str(-sum(len(event.encode()) for event in lease.events.values())),
            "caught_up": lease.caught_up,
            "finished": lease.caught_up and lease.watch.ended is not None,
            "withdraw": [keys.ref(user, message) for message in out.withdraw],
            "send": [_envelope(user, message, mode) for message in out.send],
        }
        if check_in_s is not None:
            changes["check_in_s"] = check_in_s
        state = dump_watch(lease.watch)
        generation = self._backend.run("commit_digest", lease.ref, lease.token, state, json.dumps(changes))
        if generation:
            self._backend.dispatcher.check(lease.ref, generation, check_in_s or 0)
        return generation is not None


def _row(user: str, event: LinkEvent) -> tuple[int, str, str, str]:
    match event:
        case SessionOpened():
            name, payload = event.session, event.model_dump_json()
        case Acknowledged():
            name, payload = event.message, event.receipt
        case _:
            name, payload = event.watch, event.model_dump_json()
    return event.seq, event.type, keys.ref(user, name), payload


def _envelope(user: str, message: Message, mode: Mode) -> dict[str, str]:
    envelope = {
        "ref": keys.ref(user, message.id),
        "to": keys.ref(user, message.session),
        "body": message.model_dump_json(),
        "receipt": "queued" if message.deliverable(mode) else "observed",
    }
    if message.once:
        envelope["once"] = message.cause
    if message.follows:
        envelope["follows"] = keys.ref(user, message.follows)
    return envelope
