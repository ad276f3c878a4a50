"""The plain loop, outside Celery, that makes up for every lost task."""

import logging
import threading

from runtend.store import Store, StoreError

log = logging.getLogger(__name__)

SWEEP_S = 1


def reconcile_until(stop: threading.Event, store: Store) -> None:
    while not stop.wait(SWEEP_S):
        try:
            store.schedule.reconcile()
        except StoreError as error:
            log.warning("cannot reconcile: %s", error)
