"""What `runtend top` and `status --line` cost, with three agents, five jobs and hundreds of old sessions."""

import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from redis import Redis

from benchmarks.laptop import cpu_s
from runtend.monitor.store import keys
from tests.support.machine import Machine
from tests.support.panes import Tmux
from tests.support.workday import Workday

OLD_SESSIONS = 450
MEASURED_S = 30
SETTLE_S = 5
RUNS = 30


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine, Workday(machine) as day:
        _add_old_sessions(machine, day)
        print("| Measure | Result |\n|---|---|")
        _measure_top(machine)
        _measure_line(machine)


def _add_old_sessions(machine: Machine, day: Workday) -> None:
    for number in range(OLD_SESSIONS):
        day.open(f"old-{number}", "codex", "storefront", 90_000)
        day.tell(f"old-{number}", "session_end", 80_000)
    # The monitor dates contact by its own clock, so they are made old in its store.
    config = dict(line.split(" ", 1) for line in next(machine.home.rglob("redis.conf")).read_text().splitlines())
    with Redis(config["bind"], int(config["port"]), password=config["requirepass"], decode_responses=True) as redis:
        for key in redis.scan_iter(f"{keys.SESSIONS}*"):
            redis.zadd(key, {ref: time.time() - 80_000 for ref in redis.zrange(key, 0, -1) if "/old-" in ref})


def _share_of_a_core(*groups: list[psutil.Process]) -> list[float]:
    time.sleep(SETTLE_S)
    before = [cpu_s(group) for group in groups]
    time.sleep(MEASURED_S)
    return [(cpu_s(group) - began) / MEASURED_S for group, began in zip(groups, before, strict=True)]


def _measure_top(machine: Machine) -> None:
    root = machine.local.running().process.find()
    monitor = [root, *root.children(recursive=True)]
    (without_top,) = _share_of_a_core(monitor)
    with Tmux(machine.env) as tmux:
        pane = tmux.open(machine.runtend, "top", width=160, height=45)
        pane.shows("need you")
        top, with_top = _share_of_a_core([psutil.Process(int(pane.value("pane_pid")))], monitor)
    print(f"| `top`: its CPU, as a share of a core | {top:.2%} |")
    print(f"| `top`: what it adds to the monitor's | {with_top - without_top:.2%} |")


def _measure_line(machine: Machine) -> None:
    with socket.create_server(("127.0.0.1", 0), backlog=4 * RUNS) as hung, socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        monitors = {
            "the local monitor": {},
            "a monitor that hangs": {"RUNTEND_URL": f"http://127.0.0.1:{hung.getsockname()[1]}"},
            "a monitor that is down": {"RUNTEND_URL": f"http://127.0.0.1:{down.getsockname()[1]}"},
            "one that is asked in the background": {"RUNTEND_URL": f"https://127.0.0.1:{down.getsockname()[1]}"},
        }
        for name, variables in monitors.items():
            environ = machine.env | {"RUNTEND_TOKEN": "token"} | variables
            lines = []
            bare_pythons = []
            for _ in range(RUNS):
                lines.append(_wall_s([machine.runtend, "status", "--line"], environ))
                bare_pythons.append(_wall_s([sys.executable, "-c", "pass"], environ))
            line_s = statistics.median(lines)
            times = line_s / statistics.median(bare_pythons)
            print(f"| `status --line`, {name} | {line_s * 1000:.0f} ms, {times:.1f} times `python -c pass` |")


def _wall_s(command: list[str], environ: dict[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=environ, check=True, capture_output=True)
    return time.perf_counter() - began
