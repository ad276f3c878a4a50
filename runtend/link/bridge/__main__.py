import argparse
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtend.errors import RuntendError
from runtend.link.bridge.bridge import Bridge
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.settings_file import LiveSettings

TICK_S = 0.25


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -P -m runtend.link.bridge")
    parser.add_argument("--host", required=True)
    parser.add_argument("--mode", choices=["observe", "act"])
    parser.add_argument("--while-exists", type=Path, help="exit when this file is gone, as on uninstall")
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the host's. It closes our input when it goes.
    writing = threading.Lock()
    done = threading.Event()

    def write(message: dict[str, Any]) -> None:
        with writing, suppress(OSError):  # The host has gone, and `read` will find that out.
            print(json.dumps(message), flush=True)

    def read() -> None:
        try:
            for line in sys.stdin.buffer:
                bridge.hear(line)
        finally:
            done.set()

    home = Home.from_environment()
    host = ProcessId.of(os.getppid())
    bridge = Bridge(options.host, options.mode, home, LiveSettings(home), Client(choose_target(home)), write)
    bridge.start()
    threading.Thread(target=read, daemon=True).start()
    while not done.wait(TICK_S) and (not options.while_exists or options.while_exists.exists()):
        bridge.tick()
    bridge.close()
    if done.is_set() and host:
        bridge.outlive(host)
    os._exit(0)  # The link's threads may be waiting on a monitor that hangs.


try:
    main()
except RuntendError as error:
    sys.exit(str(error))
