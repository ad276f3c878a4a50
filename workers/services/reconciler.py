"""The plain loop, outside Celery, that makes up for every lost task."""

import logging
import signal
import threading
from pathlib import Path

from runtend.monitor.store import Store, StoreError
from runtend.system.home import Home
from runtend.system.settings_file import load_settings, redis_url

from ..startup.connect import connect

log = logging.getLogger(__name__)

SWEEP_S = 1


def run(alive: Path | None) -> None:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    settings = load_settings(Home.from_environment())
    store = connect(redis_url(settings), stop)
    reconcile_until(stop, store, alive)


def reconcile_until(stop: threading.Event, store: Store, alive: Path | None = None) -> None:
    while not stop.wait(SWEEP_S):
        try:
            store.schedule.reconcile()
            if alive:
                alive.touch()
        except StoreError as error:
            log.warning("cannot reconcile: %s", error)
        except Exception:  # Nothing else makes up for a lost task, so this loop must go on.
            log.exception("a sweep failed")
