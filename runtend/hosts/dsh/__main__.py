"""The link that DSH's plugin starts. The two talk in JSON lines over standard input and output."""

import argparse
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

from runtend.errors import RuntendError
from runtend.hosts.dsh.adapter import DshAdapter
from runtend.link.bridge.orders import Order
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.system.home import Home
from runtend.system.logs import start_link_log
from runtend.system.process import ProcessId
from runtend.system.settings_file import LiveSettings

TICK_S = 0.25

_writing = threading.Lock()


def main() -> None:
    options = _parse_options()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for DSH, which closes our input when it goes.
    start_link_log("dsh")

    home = Home.from_environment()
    dsh = ProcessId.of(os.getppid())
    adapter = DshAdapter(options.mode, home, LiveSettings(home), Client(choose_target(home)), _write)
    adapter.start()

    input_closed = threading.Event()
    threading.Thread(target=_read, args=(adapter, input_closed), daemon=True).start()
    while not input_closed.wait(TICK_S):
        if options.while_exists and not options.while_exists.exists():
            break
        adapter.tick()

    adapter.bridge.close()
    if input_closed.is_set() and dsh:
        adapter.bridge.outlive(dsh)
    os._exit(0)  # The link's threads may be waiting on a monitor that hangs.


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -P -m runtend.hosts.dsh")
    parser.add_argument("--mode", choices=["observe", "act"])
    parser.add_argument("--while-exists", type=Path, help="exit when this file is gone, as on uninstall")
    options, unknown = parser.parse_known_args()
    if unknown:
        raise RuntendError("runtend's plugin for DSH is of another version of runtend, and must be installed again")
    return options


def _read(adapter: DshAdapter, input_closed: threading.Event) -> None:
    try:
        for line in sys.stdin.buffer:
            adapter.hear(line)
    finally:
        input_closed.set()


def _write(order: Order) -> None:
    with _writing, suppress(OSError):  # DSH has gone, and `_read` will find that out.
        print(json.dumps(order.model_dump()), flush=True)


try:
    main()
except RuntendError as error:
    sys.exit(str(error))  # The plugin tells its sessions the last line of our standard error.
