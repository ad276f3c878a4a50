"""What a task works with, and the one place for what all tasks share."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any

from celery import current_app, shared_task

from runtend.monitor.store import Store
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.system.settings_file import LiveSettings

log = logging.getLogger(__name__)

LEASE_MARGIN_S = 12  # A lease lasts this much longer than the judge's time limit.


@dataclass(frozen=True)
class TaskContext:
    store: Store
    settings: Callable[[], Settings]
    home: Home


class TaskError(Exception):
    """Stands in for a task's real error, and has only its name. Flower shows an error's text, which may quote a log."""


@cache
def worker_context() -> TaskContext:
    home = Home.from_environment()
    store = Store.connect(current_app.conf.runtend_secret_url)
    return TaskContext(store, store.overrides.over(LiveSettings(home)), home)


def task(name: str) -> Callable[[Callable[..., None]], Any]:
    """Return a decorator that makes a function the Celery task of this name."""

    def register(work: Callable[..., None]) -> Any:
        @wraps(work)
        def without_error_text(*ids: str | int) -> None:
            try:
                work(*ids)
            except Exception as error:
                log.exception("%s failed; the reconciler will send it again", name)
                raise TaskError(type(error).__name__) from None

        return shared_task(name=name)(without_error_text)

    return register
