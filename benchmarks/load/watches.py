"""Reminder delay, check lateness and cost: idle, with 100 watches, and with 1,000."""

import asyncio
import random
import statistics
import time
from dataclasses import dataclass

from benchmarks.load.links import SimulatedLink
from benchmarks.load.monitor import cpu_seconds, megabytes, monitor
from runtend.store.limits import LARGEST_BUCKET, SMALLEST_BUCKET
from tests.support.traffic import FAULTS

WATCHES_PER_SESSION = 5
RAMP_S = MEASURED_S = 60  # One round of checks each.
FAULTS_PLANTED = 100
POLLING_P95_S = 9.5


@dataclass
class Figures:
    delays: list[float]
    late_p99_s: float
    checks: int
    cores: dict[str, float]
    megabytes: dict[str, float]
    overview_ms: list[float]

    @property
    def p95_s(self) -> float:
        return statistics.quantiles(self.delays, n=20)[-1]

    def __str__(self) -> str:
        cores = ", ".join(f"{name} {share:.2f}" for name, share in self.cores.items())
        return (
            f"bad line to reminder: median {statistics.median(self.delays):.2f} s, p95 {self.p95_s:.2f} s; "
            f"{self.checks} checks late by p99 at most {self.late_p99_s} s\n"
            f"  {sum(self.cores.values()):.2f} cores ({cores}), {sum(self.megabytes.values()):.0f} MB\n"
            f"  the dashboard's overview: first {self.overview_ms[0]:.0f} ms, "
            f"median {statistics.median(self.overview_ms):.0f} ms"
        )


async def measure(deployment, sessions: int, watches: int, ramp_s: float, measured_s: float, faults: int) -> Figures:
    rng = random.Random(1)
    members = [deployment.member(f"user{number}") for number in range(max(sessions // 2, 1))]
    async with asyncio.TaskGroup() as group:
        links = [SimulatedLink(f"s{number}", members[number // 2]) for number in range(sessions)]
        running = []
        for number in range(sessions * watches):
            links[number % sessions].add_job()
            running += [group.create_task(links[number].run())] if number < sessions else []
            await asyncio.sleep(ramp_s / sessions / watches)
        began, cpu, counts = time.time(), cpu_seconds(deployment), deployment.counters()
        doomed = rng.sample([(link, job) for link in links for job in link.jobs.values()], faults)
        for _, job in doomed:
            await asyncio.sleep(rng.uniform(0, 2 * measured_s / faults))
            job.plant(rng.choice(FAULTS))
        async with asyncio.timeout(60):
            while not all(job.reminded_after for _, job in doomed):
                await asyncio.sleep(0.1)
        cores = {name: (used - cpu[name]) / (time.time() - began) for name, used in cpu_seconds(deployment).items()}
        counts = {name: count - counts.get(name, 0) for name, count in deployment.counters().items()}
        for task in running:
            task.cancel()
    delays = [job.reminded_after for _, job in doomed]
    return Figures(delays, *_lateness(counts), cores, megabytes(deployment), _overview_ms(deployment))


def _lateness(counts: dict[str, float]) -> tuple[float, int]:
    """From the monitor's own histogram, so to the next power of two."""
    late = [
        2**n
        for n in range(SMALLEST_BUCKET, LARGEST_BUCKET + 2)
        for _ in range(int(counts.get(f"check_lateness:{n}", 0)))
    ]
    return late[int(len(late) * 0.99)], len(late)


def _overview_ms(deployment) -> list[float]:
    deployment.http.post("/login", data={"token": deployment.secret("admin-token")})
    return [deployment.http.get("/").raise_for_status().elapsed.total_seconds() * 1000 for _ in range(20)]


def run(*arguments: float) -> Figures:
    with monitor(judge_s=0.5) as (deployment, _):
        return asyncio.run(measure(deployment, *arguments))


def main() -> None:
    idle = run(1, 20, 2, 20, 20)
    print(f"idle: {idle}\n  {idle.p95_s / POLLING_P95_S:.3f} times the p95 of polling every 10 s")
    small = run(20, WATCHES_PER_SESSION, RAMP_S, MEASURED_S, FAULTS_PLANTED // 10)
    print(f"100 watches, 20 sessions: {small}")
    large = run(200, WATCHES_PER_SESSION, RAMP_S, MEASURED_S, FAULTS_PLANTED)
    print(f"1,000 watches, 200 sessions: {large}\n  {large.p95_s / idle.p95_s:.1f} times the idle p95")
    cpu, memory = (
        sum(getattr(large, cost).values()) / sum(getattr(small, cost).values()) for cost in ("cores", "megabytes")
    )
    print(f"ten times the watches: {cpu:.1f} times the CPU, {memory:.1f} times the memory")


if __name__ == "__main__":
    main()
