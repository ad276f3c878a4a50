"""A folder of small records, each in a file of its own, which any process on this machine can read."""

import hashlib
import logging
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, Field, ValidationError

from runtend.system.home import Home, write_private

log = logging.getLogger(__name__)

NAME_CHARS = 24


@cache
def _this_boot() -> str:
    """Linux counts a start time from the boot, so it can repeat after one. Elsewhere it is the time of day."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text(encoding="ascii").strip()
    return ""


class LocalRecord(BaseModel, defer_build=True):
    id: str
    boot: str = Field(default_factory=_this_boot)


Kept = TypeVar("Kept", bound=LocalRecord)


class Shelf(Generic[Kept]):
    """No method raises: a home that is full or read-only must not cost a job its watch."""

    def __init__(self, home: Home, folder: str, kind: type[Kept]) -> None:
        self._home = home
        self._folder = folder
        self._kind = kind

    def path(self, name: str) -> Path:
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:NAME_CHARS]
        return self._home.machine / self._folder / f"{digest}.json"

    def put(self, record: Kept) -> None:
        path = self.path(record.id)
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)  # A home that its user has deleted is not made again.
            write_private(path, record.model_dump_json())
        except (OSError, ValueError):
            log.debug("a record in %s cannot be written", self._folder, exc_info=True)

    def get(self, name: str) -> Kept | None:
        return self._load(self.path(name))

    def all(self) -> list[Kept]:
        paths = []
        with suppress(OSError):
            paths = sorted((self._home.machine / self._folder).glob("*.json"))
        return [record for record in map(self._load, paths) if record]

    def remove(self, name: str) -> None:
        _delete(self.path(name))

    def _load(self, path: Path) -> Kept | None:
        try:
            record = self._kind.model_validate_json(path.read_bytes())
        except OSError:
            return None
        except ValidationError:
            _delete(path)
            return None
        if record.boot != _this_boot():
            _delete(path)
            return None
        return record


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
