"""What the adapter adds to a tool call in the real DSH, and how soon a NaN reaches the model."""

import socket
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support.dsh import Agent, Dsh
from tests.support.machine import Machine

ROUNDS = 8
CALLS = 15


def team_monitor(listener: socket.socket) -> dict[str, str]:
    return {"RUNTEND_URL": f"http://127.0.0.1:{listener.getsockname()[1]}", "RUNTEND_TOKEN": "a-token"}


def call_times(agent: Agent) -> list[float]:
    """From the model's reply to its next request, so all that DSH and the plugin do in between."""
    times = []
    for number in range(CALLS):
        began = time.perf_counter()
        agent.call("read", file_path="train.py", offset=1, limit=number + 1)
        times.append(time.perf_counter() - began)
    return times


def nan_to_model(dsh: Dsh) -> float:
    agent = dsh.session()
    job = agent.train()
    agent.call("watch_job", job_id=job, purpose="train")
    agent.begin("job_output", job_id=job, wait=True, timeout_ms=600_000)
    time.sleep(1)
    began = time.perf_counter()
    agent.order.write_text("nan")
    assert any("reminder" in text for text in agent.next_request().said)
    took = time.perf_counter() - began
    agent.call("job_kill", job_id=job)
    return took


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        deaf = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        setups = {
            "no plugin": (None, {}),
            "monitor up": ("act", {}),
            "monitor refusing": ("act", team_monitor(closed)),
            "monitor hanging": ("act", team_monitor(deaf)),
        }
        hosts = {
            name: stack.enter_context(Dsh(stack.enter_context(Machine(folder / str(number))), *setup))
            for number, (name, setup) in enumerate(setups.items())
        }
        delays = [nan_to_model(hosts["monitor up"]) for _ in range(5)]
        times: dict[str, list[float]] = {name: [] for name in hosts}
        for _ in range(ROUNDS):  # In turns, so that a noisy minute hits all alike.
            for name, dsh in hosts.items():
                times[name] += call_times(dsh.session())
    baseline = statistics.median(times["no plugin"])
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"DSH tool call, {name}: median {median * 1000:.1f} ms, {(median - baseline) * 1000:+.1f} ms")
    print(f"loss turns NaN to the model's request: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s")


if __name__ == "__main__":
    main()
