"""A watch's and a session's state as stored."""

import zlib

from pydantic import TypeAdapter, ValidationError

from runtend.core.events import Mode, SessionOpened, Started
from runtend.core.jobs.fold import survive
from runtend.core.jobs.state import Watch
from runtend.core.sessions.state import Session

_WATCH = TypeAdapter(Watch)
_SESSION = TypeAdapter(Session)


def dump_watch(watch: Watch) -> str:
    return _WATCH.dump_json(watch).decode()


def load_watch(spec: str, state: str | None) -> Watch:
    if not state:
        return Watch.begin(Started.model_validate_json(spec))
    try:
        return _WATCH.validate_json(state)
    except ValidationError as error:
        watch = Watch.begin(Started.model_validate_json(spec))
        survive(watch, error)
        # Message ids must not repeat, and the count went with the state.
        watch.messages_made = 1000 + zlib.crc32(state.encode()) % 1_000_000
        return watch


def dump_session(session: Session) -> str:
    return _SESSION.dump_json(session).decode()


def load_session(state: str | None) -> Session:
    return _SESSION.validate_json(state) if state else Session()


def chosen_mode(session: str | None) -> Mode | None:
    return SessionOpened.model_validate_json(session).mode if session else None
