"""Keeps asking the monitor about one watch, on a thread, so that one that hangs delays no line and no time-out."""

import re
import threading
import time

from runtend.cli.connect import connect_to_watch
from runtend.cli.lookup import look_up
from runtend.errors import NotFoundError, RuntendError, UnreachableError, UsageError
from runtend.protocol.client import MonitorApi
from runtend.protocol.events import Seconds
from runtend.protocol.status import WatchStatus
from runtend.text.display import brief

SOONEST_S = 0.2
RAREST_S = 2
SHARE_OF_THE_WAIT = 0.05  # The longer a wait has lasted, the less a moment's delay matters.
STARTS_WITHIN_S = 6  # `runtend run … &` prints its id a little before the monitor hears of it.
_WHOLE_ID = re.compile(r"w-[0-9a-f]{8}")


class WatchNews:
    def __init__(self, name: str) -> None:
        self.status: WatchStatus | None = None  # The latest.
        self.failure: Exception | None = None  # It is set if asking again is no use.
        self.outage: RuntendError | None = None  # It is set while the monitor gives no status.
        self._name = name
        self._began = time.monotonic()
        self._heard_at = self._began
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def silent_s(self) -> Seconds:
        return time.monotonic() - self._heard_at

    def _run(self) -> None:
        try:
            client = connect_to_watch()
        except Exception as error:  # The main thread raises it.
            self.failure = error
            return

        self._heard_at = time.monotonic()
        while not self.failure:
            try:
                self._ask(client)
            except Exception as error:
                self.failure = error
            waited_s = time.monotonic() - self._began
            time.sleep(min(max(SOONEST_S, SHARE_OF_THE_WAIT * waited_s), RAREST_S))

    def _ask(self, client: MonitorApi) -> None:
        try:
            self.status = self._fetch(client)
        except UnreachableError as error:
            self.outage = error
            if not self.status and self.silent_s >= STARTS_WITHIN_S:
                raise
        except NotFoundError as error:  # A monitor that has lost its data hears of a live watch again.
            self.outage = error
            may_yet_come = _WHOLE_ID.fullmatch(self._name) and self.silent_s < STARTS_WITHIN_S
            if not self.status and not may_yet_come:
                raise unknown_watch(self._name) from None
        else:
            self.outage = None
            self._heard_at = time.monotonic()

    def _fetch(self, client: MonitorApi) -> WatchStatus:
        if self.status:
            return client.watch(self.status.id)
        if _WHOLE_ID.fullmatch(self._name):
            return client.watch(self._name)
        found = look_up(client, self._name)
        if not isinstance(found, WatchStatus):
            raise unknown_watch(self._name)
        return found


def unknown_watch(name: str) -> UsageError:
    """Its exit status is not 1, which would say that the job has failed."""
    return UsageError(f"you have no watch called {brief(name, 80)!r}; `runtend status` lists them")
