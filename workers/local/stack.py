"""The local monitor: the API, a worker and the reconciler as threads of one process, and Redis as its child."""

import logging
import os
import secrets
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING

from filelock import Timeout

from runtend.errors import RuntendError
from runtend.link.connection.client import Client
from runtend.link.connection.local import LocalMonitor, Record, environment_mark, monitor_command
from runtend.link.connection.target import local_target
from runtend.link.desktop import notify_desktop
from runtend.link.sending.sender import send_left_behind
from runtend.protocol.members import LOCAL_USER
from runtend.system.credentials import new_token
from runtend.system.home import Home, write_private
from runtend.system.log_file import RotatedLog
from runtend.system.process import ProcessId, end_processes
from runtend.system.repair_note import leave_repair_note
from runtend.system.settings_file import LiveSettings

from .children import Child
from .ports import LOOPBACK, free_port, listen
from .redis_process import RedisProcess

if TYPE_CHECKING:
    from runtend.monitor.api.context import Monitor

log = logging.getLogger(__name__)

FLOWER_PORT = 5555
MEGABYTE = 1024 * 1024
LOCK_WAIT_S = 5
SUPERVISE_EVERY_S = 1
ADOPT_EVERY_S = 5
LEFTOVER_GRACE_S = 5
FLOWER_GRACE_S = 2
REDIS_GRACE_S = 8


def run(port: int | None, flower: bool, flower_port: int | None, background: bool) -> None:
    home = Home.from_environment()
    if flower and not flower_port:
        flower_port = free_port(FLOWER_PORT)

    if background:
        _run_in_the_background(home, port, flower_port)
    else:
        _run_in_the_foreground(home, port, flower_port)
    os._exit(0)  # Python would wait for a check that is waiting for a judge. The next monitor makes that check again.


def _run_in_the_foreground(home: Home, port: int | None, flower_port: int | None) -> None:
    try:
        with LocalMonitor(home).lock().acquire(timeout=LOCK_WAIT_S), ExitStack() as cleanup:
            LocalStack(home, cleanup, background=False).run(port, flower_port)
    except Timeout:
        raise RuntendError("a local monitor is already running; `runtend down` stops it") from None
    except OSError as error:
        raise RuntendError(str(error)) from None


def _run_in_the_background(home: Home, port: int | None, flower_port: int | None) -> None:
    """There is no terminal to show a failure, so it is noted for the command that waits for this monitor."""
    local = LocalMonitor(home)
    try:
        with local.lock().acquire(timeout=0), ExitStack() as cleanup:
            LocalStack(home, cleanup, background=True).run(port, flower_port)
    except Timeout:
        return  # Another link has started a monitor first.
    except (RuntendError, OSError) as error:
        local.note_failure(str(error))
        log.exception("the monitor cannot go on")
        sys.exit(1)
    except Exception as error:
        local.note_failure(f"{error!r}; its log is {local.log_file}")
        log.exception("the monitor has crashed")
        sys.exit(1)


class LocalStack:
    def __init__(self, home: Home, cleanup: ExitStack, *, background: bool) -> None:
        self._home = home
        self._cleanup = cleanup
        self._background = background
        self._local = LocalMonitor(home)
        self._settings = LiveSettings(home)
        self._children: list[Child] = []
        self._redis: RedisProcess | None = None
        self._stop = threading.Event()
        self._worker_ended = False

    def run(self, port: int | None, flower_port: int | None) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop.set())

        previous = self._local.record()
        if previous:
            end_processes(previous.children, LEFTOVER_GRACE_S)  # Two servers must never share the data files.
            listener = listen(port, previous.url)
            record = self._new_record(listener, previous.token)
        else:
            listener = listen(port, None)
            record = self._new_record(listener, new_token())

        redis_url = self._settings().redis_url
        if not redis_url:
            redis_url = self._start_redis()
        if flower_port:
            self._start_flower(redis_url, flower_port)
        self._save(record)  # Links may connect from now on, since the listener holds them until the API is up.

        monitor = self._serve(listener, redis_url, record.token, flower_port)
        self._save(record)  # Redis is another process by now if it did not load the data at the first try.
        if not self._background:
            _say(f"the monitor is up at {record.url}; `runtend dashboard` logs you in, and Ctrl-C stops it")

        threading.Thread(target=self._adopt_spools, daemon=True).start()
        self._supervise(monitor, record)

    def _new_record(self, listener: socket.socket, token: str) -> Record:
        myself = ProcessId.of(os.getpid())
        assert myself
        return Record(
            url=f"http://{LOOPBACK}:{listener.getsockname()[1]}",
            token=token,
            foreground=not self._background,
            environment=environment_mark(),
            process=myself,
        )

    def _serve(self, listener: socket.socket, redis_url: str, token: str, flower_port: int | None) -> "Monitor":
        """Start the threads of the API, the worker and the reconciler."""
        # These are slow to import, so Redis starts meanwhile.
        from runtend.monitor.api.context import Monitor

        from ..services.api import make_server
        from ..services.reconciler import reconcile_until
        from ..startup.connect import connect

        if self._redis:
            self._redis.wait_until_up(self._stop)
        monitor = Monitor(connect(redis_url, self._stop), self._settings, self._home)
        if flower_port:
            monitor.flower_url = f"http://{LOOPBACK}:{flower_port}"
        monitor.store.tokens.add_own(token, LOCAL_USER)

        server = make_server(monitor)
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        threading.Thread(target=self._work, args=(redis_url, bool(flower_port)), daemon=True).start()
        threading.Thread(target=reconcile_until, args=(self._stop, monitor.store), daemon=True).start()

        def stop_threads() -> None:
            server.should_exit = True
            self._stop.set()

        self._cleanup.callback(stop_threads)
        return monitor

    def _work(self, redis_url: str, for_flower: bool) -> None:
        try:
            from ..services.worker import work_in_this_thread

            work_in_this_thread(redis_url, for_flower=for_flower)
        finally:
            # A monitor with no worker would only look alive. So it stops, and the next link starts another.
            self._worker_ended = True

    def _start_flower(self, redis_url: str, port: int) -> None:
        if free_port(port) != port:
            raise RuntendError(f"port {port} is in use; give Flower another with --flower-port")
        folder = self._local.folder
        password = secrets.token_hex(12)
        write_private(folder / "flower-password", password)

        environ = dict(
            os.environ, RUNTEND_HOME=str(self._home.root), RUNTEND_SECRETS=str(folder), RUNTEND_REDIS_URL=redis_url
        )
        command = monitor_command("flower", f"--port={port}")
        self._look_after(Child("Flower", command, folder, environ, self._local.log_file), FLOWER_GRACE_S)
        _say(f"Flower is at http://{LOOPBACK}:{port}; user admin, password {password}")

    def _start_redis(self) -> str:
        """Return its URL."""
        self._redis = RedisProcess(self._local.folder, self._local.log_file, self._tell_of_repair)
        self._look_after(self._redis.child, REDIS_GRACE_S)
        return self._redis.url

    def _tell_of_repair(self, report: str) -> None:
        log.warning("%s", report)
        if self._background:
            leave_repair_note(self._home, report)
            notify_desktop("The local monitor lost some data, as by a power cut. `runtend status` says more.")

    def _look_after(self, child: Child, grace_s: float) -> None:
        self._children.append(child)
        self._cleanup.callback(child.stop, grace_s)

    def _save(self, record: Record) -> None:
        record.children = [child.id for child in self._children if child.id]
        self._local.save(record)

    def _supervise(self, monitor: "Monitor", record: Record) -> None:
        log_file = RotatedLog(self._local.log_file)
        while not self._stop.wait(SUPERVISE_EVERY_S):
            if self._worker_ended:
                raise RuntendError("the worker has ended, so the monitor stops")
            if not self._local.exists():
                return  # Its home was deleted, so no link can find it any more.

            if self._redis:
                self._redis.check()
            for child in self._children:
                if child.restart_if_exited():
                    self._save(record)
            log_file.rotate_if_full()  # The children write to it directly.

            idle_s = time.monotonic() - monitor.last_used
            if self._background and idle_s > self._settings().local.idle_exit_s:
                return

    def _adopt_spools(self) -> None:
        """Send what links have left behind: a short job ends before a new monitor is up, and a link can be killed."""
        client = Client(local_target(self._home))
        while not self._stop.is_set() and self._local.exists():
            try:
                send_left_behind(client, self._settings().link.spool_mb * MEGABYTE)
            except (RuntendError, OSError):
                log.debug("could not send what a link left behind; trying again later", exc_info=True)
            self._stop.wait(ADOPT_EVERY_S)


def _say(words: str) -> None:
    print(f"runtend: {words}", file=sys.stderr, flush=True)
