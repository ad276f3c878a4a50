"""Reads and writes records in their stored form. One that is damaged must not keep the others from being read."""

import logging
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from runtend.detect.jobs.fold import survive
from runtend.detect.jobs.state import Watch
from runtend.detect.sessions.state import Session
from runtend.protocol.events import Mode, SessionOpened, Started
from runtend.protocol.overrides import Preferences
from runtend.text.output.cause import CauseFinder

log = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)

_WATCH = TypeAdapter(Watch)
_CAUSE_FINDER = TypeAdapter(CauseFinder)
_SESSION = TypeAdapter(Session)
_FIELDS = TypeAdapter(dict[str, Any])
_RENAMED = {"opinion": "advice", "news": "summary"}  # Format 1 had the first name of each pair.
_NO_PREFERENCES = Preferences()
# A watch whose state is lost counts its messages on from somewhere in this range, so that their ids stay new.
_LOST_COUNT_FROM = 1000
_LOST_COUNT_RANGE = 1_000_000


def load(model: type[M], stored: str | None) -> M | None:
    """Return a record, or None if it is missing or damaged."""
    if not stored:
        return None
    try:
        return model.model_validate_json(stored)
    except ValidationError:
        log.warning("skipping a stored %s that cannot be read", model.__name__)
        return None


def load_all(model: type[M], stored: Iterable[str | None]) -> list[M]:
    """Return the records, without those that are missing or damaged."""
    records = [load(model, text) for text in stored]
    return [record for record in records if record]


def _without_cache(state: str) -> Any:
    """Return a state's fields under today's names, and without the rules' cache, which may be of another version."""
    stored = _FIELDS.validate_json(state)
    stored.pop("detection", None)
    return _renamed(stored)


def _renamed(stored: dict[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in stored.items()}


def dump_watch(watch: Watch) -> str:
    return _WATCH.dump_json(watch).decode()


def load_watch(spec: str, state: str | None) -> Watch:
    if not state:
        return Watch.begin(Started.model_validate_json(spec))
    with suppress(ValidationError):
        watch = _WATCH.validate_json(state)
        if watch.detection.current:
            return watch

    try:
        return _WATCH.validate_python(_upgraded_watch(state))
    except ValidationError as error:
        watch = Watch.begin(Started.model_validate_json(spec))
        survive(watch, error)
        watch.messages_made = _LOST_COUNT_FROM + zlib.crc32(state.encode()) % _LOST_COUNT_RANGE
        return watch


def _upgraded_watch(state: str) -> Any:
    stored = _without_cache(state)
    last_incident = stored.pop("last_incident", None)  # Formats 1 and 2 kept only that one.
    if last_incident:
        stored["closed_incidents"] = [last_incident]
    try:
        _CAUSE_FINDER.validate_python(stored.get("cause_finder", {}))
    except ValidationError:
        del stored["cause_finder"]  # The watch is worth more than its cause, for which its last lines will stand.
    return stored


def dump_session(session: Session) -> str:
    return _SESSION.dump_json(session, exclude_defaults=True).decode()


def load_session(spec: str, state: str | None) -> Session:
    if not state:
        return Session(SessionOpened.model_validate_json(spec).session)
    with suppress(ValidationError):
        session = _SESSION.validate_json(state)
        if session.detection.current:
            return session

    try:
        session = _SESSION.validate_python(_upgraded_session(state))
        session.rebuild_detection()
        return session
    except (ValidationError, AttributeError, TypeError):  # The last two come of a field of the wrong form.
        return Session(SessionOpened.model_validate_json(spec).session, fault="ValidationError")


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
    """Return the mode that the user chose, given a session's opening event and their preferences as stored."""
    return load_preferences(preferences).mode_of(load(SessionOpened, session))
