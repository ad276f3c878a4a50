"""Judge calls per second with a 2 s judge, on one worker and on two."""

import asyncio
import time

from benchmarks.guard import guarded
from benchmarks.load.links import SimulatedLink
from benchmarks.load.monitor import monitor

SESSIONS = 20
WATCHES_EACH = 50
JUDGE_S = 2
# The rate is taken between these calls, which are whole rounds of either pool of threads.
FROM_CALL = 128
TO_CALL = 640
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
    began = await time_of_call(judge, FROM_CALL)
    ended = await time_of_call(judge, TO_CALL)
    return (TO_CALL - FROM_CALL) / (ended - began)


async def time_of_call(judge, number: int) -> float:
    while len(judge.requests) <= number:
        await asyncio.sleep(0.01)
    return time.perf_counter()


def rate_with(*more_services: str) -> float:
    with monitor(JUDGE_S, *more_services, settings=f"watch.first_check_s = {FIRST_CHECK_S}") as (deployment, judge):
        return asyncio.run(asyncio.wait_for(calls_per_s(deployment, judge), 120))


def main() -> None:
    one = rate_with()
    two = rate_with("judge-2")
    print(f"a {JUDGE_S} s judge: {one:.1f} calls/s on one worker, {two:.1f} on two, {two / one:.2f} times")


if __name__ == "__main__":
    guarded(main)
