"""The local monitor: the API, a worker and the reconciler as threads of one process, and Redis as its child."""

import logging
import os
import secrets
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from filelock import Timeout

from runtend.errors import RuntendError
from runtend.link.connection.client import Client
from runtend.link.connection.local import LocalMonitor, Record, environment_mark, monitor_command
from runtend.link.connection.target import local_target
from runtend.link.desktop import notify_desktop
from runtend.link.sending.sender import send_left_behind
from runtend.system.credentials import new_token
from runtend.system.home import Home, write_private
from runtend.system.process import ProcessId, end_processes
from runtend.system.repair_note import leave_repair_note
from runtend.system.settings_file import LiveSettings

from .children import Child
from .embedded_redis import free_port
from .own_redis import OwnRedis

if TYPE_CHECKING:
    from runtend.monitor.api.context import Monitor

log = logging.getLogger(__name__)

LOCAL_USER = "local"
FLOWER_PORT = 5555
MAX_LOG_BYTES = 5 * 1024 * 1024
SUPERVISE_EVERY_S = 1
ADOPT_EVERY_S = 5


def run(port: int | None, flower: bool, flower_port: int | None, background: bool) -> None:
    home = Home.from_environment()
    try:
        with LocalMonitor(home).lock().acquire(timeout=0 if background else 5), ExitStack() as cleanup:
            LocalStack(home, cleanup).run(port, flower_port or (free_port(FLOWER_PORT) if flower else None), background)
    except Timeout:
        if not background:
            raise RuntendError("a local monitor is already running; `runtend down` stops it") from None
    except (RuntendError, OSError) as error:
        if background:
            LocalMonitor(home).note_failure(str(error))
        raise RuntendError(str(error)) from None
    except Exception as error:
        if background:
            local = LocalMonitor(home)
            local.note_failure(f"{error!r}; its log is {local.log_file}")
        raise
    os._exit(0)  # Python would wait for a check that is waiting for a judge. The next monitor makes it again.


class LocalStack:
    def __init__(self, home: Home, cleanup: ExitStack) -> None:
        self._home = home
        self._cleanup = cleanup
        self._local = LocalMonitor(home)
        self._settings = LiveSettings(home)
        self._children: list[Child] = []
        self._redis: OwnRedis | None = None
        self._stop = threading.Event()
        self._worker_ended = False

    def run(self, port: int | None, flower_port: int | None, background: bool) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop.set())
        previous = self._local.record()
        if previous:
            end_processes(previous.children, grace_s=5)  # Two servers must never share the data files.
        listener = _listen(port, previous)
        # asyncio leaves Nagle on for a socket that it did not make, which costs each answer 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        myself = ProcessId.of(os.getpid())
        assert myself
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if previous:
            token = previous.token
        else:
            token = new_token()
        record = Record(url, token, not background, environment_mark(), myself)

        redis_url = self._settings().redis_url or self._start_redis(background)
        if flower_port:
            self._start_flower(redis_url, flower_port)
        self._save(record)  # Links may connect now: the listener holds them until the API is up.

        monitor = self._serve(listener, redis_url, token, flower_port)
        self._save(record)  # Redis is another process if its data had to be repaired.
        if not background:
            words = f"the monitor is up at {url}; `runtend dashboard` logs you in, and Ctrl-C stops it"
            print(f"runtend: {words}", file=sys.stderr, flush=True)
        threading.Thread(target=self._adopt_spools, daemon=True).start()
        self._supervise(monitor, record)

    def _serve(self, listener: socket.socket, redis_url: str, token: str, flower_port: int | None) -> "Monitor":
        # These are slow to import, so Redis starts meanwhile.
        from runtend.monitor.api.context import Monitor

        from .api import make_server
        from .connect import connect
        from .reconciler import reconcile_until

        if self._redis:
            self._redis.wait_until_up(self._stop)
        monitor = Monitor(connect(redis_url, self._stop), self._settings, self._home)
        if flower_port:
            monitor.flower_url = f"http://127.0.0.1:{flower_port}"
        else:
            monitor.flower_url = None
        monitor.store.tokens.add_own(token, LOCAL_USER)
        server = make_server(monitor)
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        threading.Thread(target=self._work, args=(redis_url, bool(flower_port)), daemon=True).start()
        threading.Thread(target=reconcile_until, args=(self._stop, monitor.store), daemon=True).start()
        self._cleanup.callback(self._stop.set)
        self._cleanup.callback(setattr, server, "should_exit", True)
        return monitor

    def _work(self, redis_url: str, for_flower: bool) -> None:
        try:
            from .worker import work_in_this_thread

            work_in_this_thread(redis_url, for_flower=for_flower)
        finally:
            self._worker_ended = True  # Without it we would only look alive. The next link starts another monitor.

    def _start_flower(self, redis_url: str, port: int) -> None:
        if free_port(port) != port:
            raise RuntendError(f"port {port} is in use; give Flower another with --flower-port")
        password = secrets.token_hex(12)
        write_private(self._local.folder / "flower-password", password)
        environ = dict(os.environ, RUNTEND_HOME=str(self._home.root), RUNTEND_SECRETS=str(self._local.folder))
        command = monitor_command("flower", f"--port={port}")
        environ["RUNTEND_REDIS_URL"] = redis_url
        self._look_after(Child("Flower", command, self._local.folder, environ, self._local.log_file), grace_s=2)
        print(f"runtend: Flower is at http://127.0.0.1:{port}; user admin, password {password}", file=sys.stderr)

    def _start_redis(self, background: bool) -> str:
        self._redis = OwnRedis(self._local.folder, self._local.log_file, partial(self._tell_of_repair, background))
        self._look_after(self._redis.child, grace_s=8)
        return self._redis.url

    def _tell_of_repair(self, background: bool, words: str) -> None:
        log.warning("%s", words)
        if background:
            leave_repair_note(self._home, words)
            notify_desktop("The local monitor lost some data, as by a power cut. `runtend status` says more.")

    def _look_after(self, child: Child, grace_s: float) -> None:
        self._children.append(child)
        self._cleanup.callback(child.stop, grace_s)

    def _save(self, record: Record) -> None:
        record.children = [child.id for child in self._children if child.id]
        self._local.save(record)

    def _supervise(self, monitor: "Monitor", record: Record) -> None:
        while not self._stop.wait(SUPERVISE_EVERY_S):
            if self._worker_ended:
                raise RuntendError("the worker has ended, so the monitor stops")
            if not self._local.exists():
                return  # Its home was deleted, so no link can find it any more.
            if self._redis:
                self._redis.check()
            if any([child.restart_if_exited() for child in self._children]):  # noqa: C419 - Each must get its turn.
                self._save(record)
            if self._local.log_file.exists() and self._local.log_file.stat().st_size > MAX_LOG_BYTES:
                os.truncate(self._local.log_file, 0)
            if not record.foreground and time.monotonic() - monitor.last_used > self._settings().local.idle_exit_s:
                return

    def _adopt_spools(self) -> None:
        """A short job ends before a cold monitor is up, and a killed link says no goodbye."""
        client = Client(local_target(self._home))
        while not self._stop.is_set() and self._local.exists():
            with suppress(RuntendError, OSError):
                send_left_behind(client, self._settings().link.spool_mb * 1024 * 1024)
            self._stop.wait(ADOPT_EVERY_S)


def _listen(port: int | None, previous: Record | None) -> socket.socket:
    if port is None and previous:
        with suppress(OSError):  # The same address as last time, if it is free.
            return socket.create_server(("127.0.0.1", urlsplit(previous.url).port or 0))
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        raise RuntendError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
