"""How soon a fault is reported, and what the monitor costs, with thousands of watches."""

import argparse
import asyncio
import random
import statistics
import sys
import time

from benchmarks.guard import guarded
from benchmarks.load.links import Job, SimulatedLink
from benchmarks.load.monitor import cpu_seconds, monitor
from runtend.monitor.store import keys
from tests.support.release import Installed
from tests.support.traffic import FAULTS

WATCHES_PER_SESSION = 5
RAMP_S = MEASURED_S = 60  # One round of checks each.
FAULTS_PLANTED = 100
PATIENCE_S = 20


async def _under_load(deployment, size: int) -> dict[str, float]:
    rng, sessions = random.Random(1), size // WATCHES_PER_SESSION
    members = [deployment.member(f"user{number}") for number in range(sessions // 2)]
    links = [SimulatedLink(f"s{number}", members[number // 2]) for number in range(sessions)]
    async with asyncio.TaskGroup() as group:
        running, began = [], time.time()
        for number, link in enumerate(links, 1):
            for _ in range(WATCHES_PER_SESSION):
                link.add_job()
            running.append(group.create_task(link.run()))
            await asyncio.sleep(began + RAMP_S * number / sessions - time.time())
        began, before = time.time(), cpu_seconds(deployment)
        doomed = rng.sample([job for link in links for job in link.jobs.values()], FAULTS_PLANTED)
        await _plant(doomed, rng)
        cores = {name: (used - before[name]) / (time.time() - began) for name, used in cpu_seconds(deployment).items()}
        behind = {"unread_s": _oldest_s(deployment, keys.DIRTY), "late_s": _oldest_s(deployment, keys.DUE_SINCE)}
        deadline = time.time() + PATIENCE_S
        while time.time() < deadline and not all(job.reminded_after for job in doomed):
            await asyncio.sleep(0.1)
        for task in running:
            task.cancel()
    print("  cores:", ", ".join(f"{name} {share:.2f}" for name, share in cores.items()), file=sys.stderr)
    if not all(delays := [job.reminded_after for job in doomed]):
        return {}
    p95_s = statistics.quantiles(delays, n=20)[-1]
    return {"p95_s": p95_s, "cores": sum(cores.values()), "redis": cores["redis"] * 1000 / size, **behind}


def _oldest_s(deployment, waiting: str) -> float:
    return max([0, *(time.time() - since for _, since in deployment.redis.zrange(waiting, 0, 0, withscores=True))])


async def _plant(doomed: list[Job], rng: random.Random) -> None:
    began = time.time()
    for job, after_s in zip(doomed, sorted(rng.uniform(0, MEASURED_S) for _ in doomed), strict=True):
        await asyncio.sleep(began + after_s - time.time())
        job.plant(rng.choice(FAULTS))


def _measure(python: str, size: int, *more: str, judge_s: float | None = 0.5) -> dict[str, float]:
    """Empty if the monitor falls behind, so that some fault is still untold long after the last was planted."""
    with monitor(judge_s, *more, python=python) as (deployment, _):
        return {f"{name}_{size}": value for name, value in asyncio.run(_under_load(deployment, size)).items()}


def with_1000(build: Installed) -> dict[str, float]:
    return _measure(build.python, 1000)


def with_3000(build: Installed) -> dict[str, float]:
    return _measure(build.python, 3000)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load.watches")
    parser.add_argument("watches", type=int)
    parser.add_argument("--no-judge", action="store_true")
    parser.add_argument("--scaled", action="store_true", help="two API processes behind the proxy, and two digests")
    options = parser.parse_args()
    more = ("proxy", "api-2", "digest-2") if options.scaled else ()
    print(_measure(sys.executable, options.watches, *more, judge_s=None if options.no_judge else 0.5) or "falls behind")


if __name__ == "__main__":
    guarded(main)
