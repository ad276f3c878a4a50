"""Refs, by which the store names things. A ref is `user/id`, so one user's ids never reach another's data.

A watch and a supervised session each have a stream of events, and both are digested and checked in the same way. So a
session's stream and state are stored under the keys of a watch, whose id is `s:` and the session's own. Only this
module knows that. The Lua scripts get the prefix from here.
"""

from typing import NamedTuple

SESSION_STREAM_PREFIX = "s:"  # No watch's id has a colon.
EVERY_SESSION = "/"  # A ref with no user and no id. It announces a change that may concern any session.


class StreamSubject(NamedTuple):
    """The watch or the session that a stream is about."""

    owner: str
    id: str
    is_session: bool


def make_ref(user: str, name: str) -> str:
    return f"{user}/{name}"


def split_ref(ref: str) -> tuple[str, str]:
    """Return the user and the id."""
    user, _, name = ref.partition("/")
    return user, name


def owner_of(ref: str) -> str:
    return ref.partition("/")[0]


def session_stream(user: str, session: str) -> str:
    """Return the ref of a session's stream. A watch's stream has the watch's own ref."""
    return make_ref(user, SESSION_STREAM_PREFIX + session)


def subject_of(stream: str) -> StreamSubject:
    user, name = split_ref(stream)
    is_session = name.startswith(SESSION_STREAM_PREFIX)
    return StreamSubject(user, name.removeprefix(SESSION_STREAM_PREFIX), is_session)
