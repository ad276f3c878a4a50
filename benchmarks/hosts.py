"""What the adapter adds to a tool call in each real host, and how soon a NaN reaches the model."""

import socket
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.guard import guarded
from tests.support.dsh import Dsh
from tests.support.machine import Machine
from tests.support.terminals import ClaudeCode, Codex

HOSTS = {"dsh": Dsh, "claude-code": ClaudeCode, "codex": Codex}
ROUNDS = 8
CALLS = 15


def team_monitor(listener: socket.socket) -> dict[str, str]:
    return {"RUNTEND_URL": f"http://127.0.0.1:{listener.getsockname()[1]}", "RUNTEND_TOKEN": "a-token"}


def call_times(agent) -> list[float]:
    """Time each call from the model's reply to its next request, which covers all that host and adapter do."""
    times = []
    for _ in range(CALLS):
        began = time.perf_counter()
        agent.bash(f"echo {began}")
        times.append(time.perf_counter() - began)
    return times


def nan_to_model(host) -> float:
    agent = host.session()
    agent.call("watch_job", job_id=agent.train(), purpose="train")
    agent.finish_turn()
    time.sleep(1)
    began = time.perf_counter()
    agent.order.write_text("nan")
    assert "[runtend] reminder" in agent.next_request().conversation
    took = time.perf_counter() - began
    agent.order.write_text("exit")
    return took


def measure(name: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        deaf = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        setups = {
            "no plugin": (None, {}),
            "monitor up": ("act", {}),
            "monitor refusing": ("act", team_monitor(closed)),
            "monitor hanging": ("act", team_monitor(deaf)),
        }
        hosts = {}
        for number, (setup, (mode, environ)) in enumerate(setups.items()):
            machine = stack.enter_context(Machine(folder / str(number)))
            hosts[setup] = stack.enter_context(HOSTS[name](machine, mode, environ))
        delays = [nan_to_model(hosts["monitor up"]) for _ in range(5)]
        agents = {setup: host.session() for setup, host in hosts.items()}
        times: dict[str, list[float]] = {setup: [] for setup in hosts}
        for _ in range(ROUNDS):  # In turns, so that a noisy minute hits all alike.
            for setup, agent in agents.items():
                times[setup] += call_times(agent)
    baseline = statistics.median(times["no plugin"])
    for setup, taken in times.items():
        median = statistics.median(taken)
        p95 = statistics.quantiles(taken, n=20)[-1]
        added = (median - baseline) * 1000
        print(f"{name} tool call, {setup}: median {median * 1000:.1f} ms ({added:+.1f}), p95 {p95 * 1000:.0f} ms")
    print(f"{name}, NaN to the idle agent's model: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s")


def main() -> None:
    for host in sys.argv[1:] or HOSTS:
        measure(host)


if __name__ == "__main__":
    guarded(main)
