import argparse
import os
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import psutil

from runtend.errors import RuntendError
from runtend.hosts.sidecar.host import Host
from runtend.hosts.sidecar.pending_file import PENDING_FOLDER
from runtend.hosts.sidecar.server import McpServer
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.link.bridge.bridge import Bridge
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.privacy import is_disabled
from runtend.system.home import Home
from runtend.system.process import started_at
from runtend.system.settings_file import LiveSettings

HOSTS = {"claude-code": "runtend.hosts.claude_code.host:ClaudeCode", "codex": "runtend.hosts.codex.host:Codex"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -P -m runtend.hosts.sidecar")
    parser.add_argument("--host", required=True, choices=HOSTS)
    parser.add_argument("--home", required=True, help="unless RUNTEND_HOME is set")
    parser.add_argument("--mode", choices=["observe", "act"])
    parser.add_argument("--while-exists", type=Path, required=True, help="exit when this is gone, as on uninstall")
    options = parser.parse_args()
    os.environ.setdefault("RUNTEND_HOME", options.home)
    sidecar, server = _set_up(options)

    def leave(*_: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        if sidecar:
            sidecar.close()
        os._exit(0)  # The link's threads may be waiting on a monitor that hangs.

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, leave)
    serving = threading.Thread(target=server.serve, args=(sys.stdin.buffer, sys.stdout.buffer), daemon=True)
    serving.start()
    while serving.is_alive() and options.while_exists.exists():
        serving.join(1)
    leave()


def _set_up(options: argparse.Namespace) -> tuple[Sidecar | None, McpServer]:
    """The host must work on whatever is wrong here, so the server always starts."""
    if is_disabled():
        return None, McpServer(None, "", may_stop=False)
    try:
        home = Home.from_environment()
        settings = LiveSettings(home)
        client = Client(choose_target(home))
        host: type[Host] = resolve_name(HOSTS[options.host])
        bridge = partial(Bridge, options.host, options.mode, home, settings, client, ask_model=host.ask_model)
        # The host wrote its first rows a little before this process began. Any older than itself are another run's.
        own = started_at(psutil.Process())
        hosts = started_at(psutil.Process(os.getppid()))
        since = min(max(own - 3, hosts), time.time())
        sidecar = Sidecar(host, bridge, since, options.while_exists / PENDING_FOLDER)
    except (RuntendError, OSError, psutil.Error) as error:
        return None, McpServer(None, f"runtend is not watching any job; tell your user: {error}", may_stop=False)
    sidecar.start()
    return sidecar, McpServer(sidecar, host.guidance, may_stop=settings().watch.allow_auto_stop)


main()
