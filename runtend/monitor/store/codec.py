"""Records as stored. One that is damaged must not keep the others from being read."""

import logging
import zlib
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from runtend.detect.jobs.fold import survive
from runtend.detect.jobs.state import Watch
from runtend.detect.sessions.state import Session
from runtend.protocol.events import Mode, SessionOpened, Started
from runtend.protocol.overrides import Preferences

log = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)

_WATCH = TypeAdapter(Watch)
_SESSION = TypeAdapter(Session)
_FIELDS = TypeAdapter(dict[str, Any])
_RENAMED = {"opinion": "advice", "news": "summary"}  # Since format 1.
_NO_PREFERENCES = Preferences()


def load(model: type[M], stored: str | None) -> M | None:
    """None if it is missing or damaged."""
    try:
        if stored:
            return model.model_validate_json(stored)
        return None
    except ValidationError:
        log.warning("skipping a stored %s that cannot be read", model.__name__)
        return None


def _without_cache(state: str) -> Any:
    """A state of format 1, or with another version of the rules' cache, in today's form."""
    return _renamed({name: value for name, value in _FIELDS.validate_json(state).items() if name != "detection"})


def _renamed(stored: dict[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in stored.items()}


def dump_watch(watch: Watch) -> str:
    return _WATCH.dump_json(watch).decode()


def load_watch(spec: str, state: str | None) -> Watch:
    if not state:
        return Watch.begin(Started.model_validate_json(spec))
    with suppress(ValidationError):
        if (watch := _WATCH.validate_json(state)).detection.current:
            return watch
    try:
        return _WATCH.validate_python(_without_cache(state))
    except ValidationError as error:
        watch = Watch.begin(Started.model_validate_json(spec))
        survive(watch, error)
        # Message ids must not repeat, and the count went with the state.
        watch.messages_made = 1000 + zlib.crc32(state.encode()) % 1_000_000
        return watch


def dump_session(session: Session) -> str:
    return _SESSION.dump_json(session, exclude_defaults=True).decode()


def load_session(spec: str, state: str | None) -> Session:
    if state:
        with suppress(ValidationError):
            if (session := _SESSION.validate_json(state)).detection.current:
                return session
        with suppress(ValidationError, AttributeError, TypeError):  # The last two come of a field of the wrong form.
            session = _SESSION.validate_python(_upgraded_session(state))
            session.rebuild_detection()
            return session
    return Session(SessionOpened.model_validate_json(spec).session, fault="ValidationError" if state else None)


def _upgraded_session(state: str) -> Any:
    stored = _without_cache(state)
    for step in stored.get("steps", []):
        step.setdefault("blocked", bool(step.get("obstacle")))
    jobs = stored.get("waiting", {}).get("jobs", {})
    stored["waiting"] = {"jobs": {watch: _renamed(job) for watch, job in jobs.items()}}
    return stored


def load_preferences(stored: str | None) -> Preferences:
    return load(Preferences, stored) or _NO_PREFERENCES


def chosen_mode(session: str | None, preferences: str | None) -> Mode | None:
    return load_preferences(preferences).mode_of(load(SessionOpened, session))
