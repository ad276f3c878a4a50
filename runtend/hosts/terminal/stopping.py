"""Carries out the monitor's order to stop a job that was started or watched with `--allow-stop`."""

import logging
import threading
import time
from collections.abc import Callable

from runtend.errors import RuntendError
from runtend.link.link import Link
from runtend.link.processes.stopper import stop_tree
from runtend.link.sources.job import RemoteJob
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Ended
from runtend.protocol.messages import STOP_ORDER, Message
from runtend.system.process import ProcessId

log = logging.getLogger(__name__)


class StopOffer:
    """A job that this link has offered for stopping. Without such an offer, the monitor's word stops nothing."""

    def __init__(
        self,
        job: ProcessId | RemoteJob,
        watch: LinkWatch,
        link: Link,
        *,
        before_stopping: Callable[[], object],
        show: Callable[[str], object],
        notify: Callable[[str], None],
    ) -> None:
        self._job = job
        self._watch = watch
        self._link = link
        self._before_stopping = before_stopping
        self._show = show
        self._notify = notify
        self._stopping: threading.Thread | None = None

    def heed(self, message: Message) -> None:
        """Begin to stop the job, if the message is the first order to."""
        is_order = message.cause == STOP_ORDER and message.watch == self._watch.id
        if is_order and not self._stopping:
            self._stopping = threading.Thread(target=self._stop, daemon=True)
            self._stopping.start()

    def wait(self) -> None:
        """Let a stop that is under way finish. It reports the job's end once the whole tree is gone."""
        if self._stopping:
            self._stopping.join()

    def _stop(self) -> None:
        self._before_stopping()
        self._watch.follow_process(None)
        survivors = 0
        if isinstance(self._job, ProcessId):
            survivors = stop_tree(self._job, self._watch.id)
        else:
            try:
                self._job.stop()
            except RuntendError as error:
                log.exception("the job of %s could not be stopped", self._watch.id)
                self._notify(f"the job could not be stopped: {error}")
                return

        if survivors:
            self._show(f"runtend: {survivors} of the job's processes would not die")
        else:
            self._show("runtend: the job's processes are gone")
        self._link.end(Ended(watch=self._watch.id, at=time.time(), how="stopped", survivors=survivors))
