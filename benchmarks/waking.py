"""How soon an awaited line or port reaches an idle agent's model in each real host, beside the host's own tool call."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.guard import guarded
from benchmarks.hosts import HOSTS, call_times
from tests.support.machine import Machine
from tests.support.obedient_job import ObedientJob

ROUNDS = 10


def wake_time(agent, job: ObedientJob, order: str, **goal: object) -> float:
    agent.call("watch_job", job_id=job.id, **goal)
    agent.finish_turn()
    time.sleep(1)
    assert not agent.was_called
    began = time.perf_counter()
    job.order(order)
    agent.next_request()
    return time.perf_counter() - began


def measure(name: str) -> None:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Machine(Path(folder)) as machine,
        HOSTS[name](machine, "observe") as host,
    ):
        agent = host.session()
        call_s = statistics.median(call_times(agent))
        job = ObedientJob(agent)
        lines = [wake_time(agent, job, f"print('epoch {n} ends')", until=f"epoch {n} ends") for n in range(ROUNDS)]
        port_s = wake_time(agent, job, "server = socket.create_server(('127.0.0.1', 0))", ready=True)
        assert len(agent.heard("reminder")) == ROUNDS + 1
        job.order("sys.exit()")

    median_s = statistics.median(lines)
    print(f"{name}, a line to the model: median {median_s:.2f} s, worst {max(lines):.2f} s", end="; ")
    print(f"{median_s / call_s:.1f} times a shell call; a port {port_s:.2f} s")


def main() -> None:
    for host in sys.argv[1:] or HOSTS:
        measure(host)


if __name__ == "__main__":
    guarded(main)
