"""Judge calls per second with a 2 s judge, on one worker and on two."""

import asyncio
import time

from benchmarks.guard import guarded
from benchmarks.load.links import SimulatedLink
from benchmarks.load.monitor import monitor

SESSIONS, WATCHES_EACH = 20, 50
FIRST_CHECK_S = 5


async def calls_per_s(deployment, judge) -> float:
    """Every watch's first check falls due at once. The rate is taken over the middle of that backlog."""
    for number in range(SESSIONS):
        link = SimulatedLink(f"s{number}", deployment.member(f"user{number}"))
        for _ in range(WATCHES_EACH):
            job = link.add_job()
            link.append({"type": "output", "watch": job.id, "source": "stdout", "lines": ["step 1 loss 2.0"]})
        await link.send()
        link.close()
    marks = []
    for calls in (128, 640):  # Whole rounds of either pool of threads.
        while len(judge.requests) <= calls:
            await asyncio.sleep(0.01)
        marks.append(time.perf_counter())
    return (640 - 128) / (marks[1] - marks[0])


def main() -> None:
    rates = []
    for more in ((), ("judge-2",)):
        with monitor(2, *more, settings=f"watch.first_check_s = {FIRST_CHECK_S}") as (deployment, judge):
            rates.append(asyncio.run(asyncio.wait_for(calls_per_s(deployment, judge), 120)))
    print(f"a 2 s judge: {rates[0]:.1f} calls/s on one worker, {rates[1]:.1f} on two, {rates[1] / rates[0]:.2f} times")


if __name__ == "__main__":
    guarded(main)
