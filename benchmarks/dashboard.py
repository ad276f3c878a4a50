"""The overview and a search with 5,000 watches, against the same with 50."""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.guard import guarded
from tests.support.redis_server import RedisServer
from tests.support.scenario import Scenario

MEMBERS = 10
VISITS = 40
PAGES = {"the overview": "/", "a search": "/watches?query=train+model", "a search that finds one": "/watches?query=m7x"}


def filled(stack: ExitStack, count: int) -> Scenario:
    """Return a monitor in which half of the watches have finished, and one in five has gone wrong."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    monitor = Scenario(stack.enter_context(RedisServer(folder)).client(), folder)
    sessions = [monitor.session(f"member{number}") for number in range(MEMBERS)]
    for number in range(count):
        job = sessions[number % MEMBERS].watch(purpose=f"Train model m{number}x", command="python train.py")
        if number % 5 == 0:
            job.go_nan()
        else:
            job.train([2.0])
        if number % 2:
            job.end(exit_code=0)
        monitor.queue.clear()  # Checks are no part of this.
    monitor.headers("lead", admin=True)
    monitor.api.post("/login", data={"token": "token-of-lead"}).raise_for_status()
    return monitor


def visit_ms(monitor: Scenario, path: str) -> float:
    """Time one visit. First a session comes and goes, so that the catalogue has something to catch up on."""
    monitor.api.delete(f"/v1/sessions/{monitor.session().id}", headers=monitor.headers("ada"))
    began = time.perf_counter()
    monitor.api.get(path).raise_for_status()
    return (time.perf_counter() - began) * 1000


def main() -> None:
    with ExitStack() as stack:
        small = filled(stack, 50)
        large = filled(stack, 5000)
        for name, path in PAGES.items():
            small_ms = []
            large_ms = []
            for _ in range(VISITS):  # By turns, so that a noisy moment hits both alike.
                small_ms.append(visit_ms(small, path))
                large_ms.append(visit_ms(large, path))
            few = statistics.median(small_ms)
            many = statistics.median(large_ms)
            print(f"{name}: {few:.1f} ms with 50, {many:.1f} ms with 5,000: {many / few:.1f} times")


if __name__ == "__main__":
    guarded(main)
