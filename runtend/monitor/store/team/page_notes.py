"""What a form leaves for the page that the browser is sent to next."""

import hashlib
from typing import TypeVar

from pydantic import BaseModel

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend

NOTE_S = 120

Note = TypeVar("Note", bound=BaseModel)


class PageNotes:
    """A login has one note of each kind, and it can be read once. So Reload and Back show the page as it is now."""

    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis

    def leave(self, cookie: str, note: BaseModel) -> None:
        self._redis.set(_key(cookie, type(note)), note.model_dump_json(), ex=NOTE_S)

    def take(self, cookie: str, kind: type[Note]) -> Note | None:
        return load(kind, self._redis.getdel(_key(cookie, kind)))


def _key(cookie: str, kind: type[BaseModel]) -> str:
    return keys.PAGE_NOTE + hashlib.sha256(f"{kind.__name__} {cookie}".encode()).hexdigest()
