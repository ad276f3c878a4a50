"""The process that a host starts as its MCP server."""

import argparse
import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

import psutil

from runtend.errors import RuntendError
from runtend.hosts.registry import host_named, host_names
from runtend.hosts.sidecar.server import McpServer
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.link.privacy import is_disabled
from runtend.link.tools.guidance import guidance
from runtend.protocol.events import Timestamp
from runtend.system.home import Home
from runtend.system.logs import start_link_log
from runtend.system.process import started_at

log = logging.getLogger(__name__)

LOOK_FOR_PLUGIN_S = 1
HEAD_START_S = 3  # A host writes its first rows a little before it starts this process.


def main() -> None:
    options = _parse_options()
    os.environ.setdefault("RUNTEND_HOME", options.home)
    start_link_log("sidecar")
    sidecar, server = _set_up(options)
    ending_signals = _ending_signals()

    def leave(*_: object) -> None:
        for number in ending_signals:
            signal.signal(number, signal.SIG_IGN)
        if sidecar:
            sidecar.close()
        os._exit(0)  # The link's threads may be waiting on a monitor that hangs.

    for number in ending_signals:
        signal.signal(number, leave)
    serving = threading.Thread(target=server.serve, args=(sys.stdin.buffer, sys.stdout.buffer), daemon=True)
    serving.start()
    while serving.is_alive() and options.while_exists.exists():
        serving.join(LOOK_FOR_PLUGIN_S)
    leave()


def _ending_signals() -> list[signal.Signals]:
    """A hangup comes when the host's terminal is closed. Under `nohup`, the host lives on."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    return signals


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -P -m runtend.hosts.sidecar")
    parser.add_argument("--host", required=True, choices=host_names())
    parser.add_argument("--home", required=True, help="unless RUNTEND_HOME is set")
    parser.add_argument("--mode", choices=["observe", "act"])
    parser.add_argument("--while-exists", type=Path, required=True, help="the plugin's folder; exit when it is gone")
    return parser.parse_args()


def _set_up(options: argparse.Namespace) -> tuple[Sidecar[Any] | None, McpServer]:
    """Return a server even if no sidecar can start, since the host must work whatever is wrong here."""
    if is_disabled():
        return None, McpServer(None, "", may_stop=False)
    try:
        host = host_named(options.host)
        sidecar = host.sidecar()(host, Home.from_environment(), options.mode, options.while_exists, _start_of_news())
    except (RuntendError, OSError, psutil.Error) as error:
        log.exception("the sidecar cannot start")
        return None, McpServer(None, f"runtend is not watching any job; tell your user: {error}", may_stop=False)

    sidecar.start()
    settings = sidecar.settings()
    instructions = guidance(sidecar.job_name, auto_watch=settings.auto_watch.enabled)
    return sidecar, McpServer(sidecar, instructions, may_stop=settings.watch.allow_auto_stop)


def _start_of_news() -> Timestamp:
    """Return the time before which a transcript's rows belong to an earlier run of the host."""
    own_start = started_at(psutil.Process())
    hosts_start = started_at(psutil.Process(os.getppid()))
    earliest = max(own_start - HEAD_START_S, hosts_start)
    return min(earliest, time.time())
