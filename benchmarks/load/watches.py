"""How soon a fault is reported, and what the monitor costs, with thousands of watches."""

import argparse
import asyncio
import random
import statistics
import sys
import time

from benchmarks.guard import guarded
from benchmarks.load.links import SimulatedJob, SimulatedLink
from benchmarks.load.monitor import cpu_seconds, monitor
from runtend.monitor.store import keys
from tests.support.release import Installed
from tests.support.traffic import FAULTS

WATCHES_PER_SESSION = 5
# Each of these is one round of checks.
RAMP_S = 60
MEASURED_S = 60
JUDGE_S = 0.5
FAULTS_PLANTED = 100
PATIENCE_S = 20


async def _under_load(deployment, size: int) -> dict[str, float]:
    rng = random.Random(1)
    sessions = size // WATCHES_PER_SESSION
    members = [deployment.member(f"user{number}") for number in range(sessions // 2)]
    links = [SimulatedLink(f"s{number}", members[number // 2]) for number in range(sessions)]
    async with asyncio.TaskGroup() as group:
        running = []
        began = time.time()
        for number, link in enumerate(links, 1):
            for _ in range(WATCHES_PER_SESSION):
                link.add_job()
            running.append(group.create_task(link.run()))
            await asyncio.sleep(began + RAMP_S * number / sessions - time.time())

        began = time.time()
        before = cpu_seconds(deployment)
        jobs = []
        for link in links:
            jobs += link.jobs.values()
        doomed = rng.sample(jobs, FAULTS_PLANTED)
        await _plant(doomed, rng)
        cores = {name: (used - before[name]) / (time.time() - began) for name, used in cpu_seconds(deployment).items()}
        behind = {"unread_s": _oldest_s(deployment, keys.DIRTY), "late_s": _oldest_s(deployment, keys.DUE_SINCE)}

        deadline = time.time() + PATIENCE_S
        while time.time() < deadline and not all(job.reminded_after for job in doomed):
            await asyncio.sleep(0.1)
        for task in running:
            task.cancel()
    print("  cores:", ", ".join(f"{name} {share:.2f}" for name, share in cores.items()), file=sys.stderr)
    delays = [job.reminded_after for job in doomed]
    if not all(delays):
        return {}
    p95_s = statistics.quantiles(delays, n=20)[-1]
    return {"p95_s": p95_s, "cores": sum(cores.values()), "redis": cores["redis"] * 1000 / size, **behind}


def _oldest_s(deployment, waiting: str) -> float:
    """Return how long the first entry of that queue has waited."""
    first = deployment.redis.zrange(waiting, 0, 0, withscores=True)
    if not first:
        return 0
    _, since = first[0]
    return max(time.time() - since, 0)


async def _plant(doomed: list[SimulatedJob], rng: random.Random) -> None:
    began = time.time()
    for job, after_s in zip(doomed, sorted(rng.uniform(0, MEASURED_S) for _ in doomed), strict=True):
        await asyncio.sleep(began + after_s - time.time())
        job.plant(rng.choice(FAULTS))


def _measure(build: Installed | None, size: int, *more: str, judge_s: float | None = JUDGE_S) -> dict[str, float]:
    """Return the figures, or none if the monitor falls so far behind that some fault stays untold."""
    with monitor(judge_s, *more, build=build) as (deployment, _):
        return {f"{name}_{size}": value for name, value in asyncio.run(_under_load(deployment, size)).items()}


def with_1000(build: Installed) -> dict[str, float]:
    return _measure(build, 1000)


def with_3000(build: Installed) -> dict[str, float]:
    return _measure(build, 3000)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load.watches")
    parser.add_argument("watches", type=int)
    parser.add_argument("--no-judge", action="store_true")
    parser.add_argument("--scaled", action="store_true", help="two API processes behind the proxy, and two digests")
    options = parser.parse_args()
    more = []
    if options.scaled:
        more = ["proxy", "api-2", "digest-2"]
    judge_s = JUDGE_S
    if options.no_judge:
        judge_s = None
    figures = _measure(None, options.watches, *more, judge_s=judge_s)
    print(figures or "falls behind")


if __name__ == "__main__":
    guarded(main)
