"""Session events accepted and supervised per second, against a Celery task per event that does nothing."""

import asyncio
import itertools
import random
import subprocess
import sys
import time

from benchmarks.load import no_op
from benchmarks.load.links import SimulatedLink
from benchmarks.load.monitor import monitor
from runtend.monitor.store import keys
from runtend.monitor.store.connection.dispatch import make_celery
from tests.support.release import Installed
from tests.support.traffic import session_events
from tests.support.waiting import eventually

SESSIONS = 50
EVENTS = 10_000


def task_per_event(deployment) -> float:
    """Return how many tasks that do nothing a worker takes in a second."""
    app = make_celery(deployment.redis_url)
    events = list(itertools.islice(session_events(random.Random(1)), EVENTS))
    environ = {
        "RUNTEND_HOME": str(deployment.folder / "config"),
        "RUNTEND_REDIS_URL": deployment.redis_url,
        "C_FORCE_ROOT": "1",
    }
    command = [sys.executable, "-m", no_op.__name__]
    with subprocess.Popen(command, env=environ, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as worker:
        for sent in (events[:1], events):  # The first waits for the worker to start.
            began = time.perf_counter()
            for event in sent:
                app.send_task(no_op.NAME, args=(event, event is sent[-1]), queue="no-op")
            worker.stdout.readline()
        worker.kill()
    return EVENTS / (time.perf_counter() - began)


async def through_the_monitor(deployment, batch: int) -> tuple[float, float]:
    """Return the events a second, until all are accepted and until all are digested."""
    member = deployment.member(f"user{batch}")
    links = [SimulatedLink(f"s{number}", member) for number in range(SESSIONS)]
    for link in links:  # Made beforehand, as the baseline's are.
        link.session = iter(list(itertools.islice(link.session, EVENTS // SESSIONS)))

    async def send_all(link: SimulatedLink) -> None:
        for _ in range(EVENTS // SESSIONS // batch):
            for _ in range(batch):
                link.add_session_event()
            await link.send()
        link.close()

    began = time.perf_counter()
    await asyncio.gather(*map(send_all, links))
    accepted = EVENTS / (time.perf_counter() - began)
    eventually(lambda: not deployment.redis.zcard(keys.DIRTY), timeout=300)
    rate = EVENTS / (time.perf_counter() - began)
    status = deployment.as_admin("GET", "/v1/sessions/s0", params={"owner": f"user{batch}"}).json()
    assert status["supervision"]["events"] > 0.8 * EVENTS / SESSIONS, status
    return accepted, rate


def measure(build: Installed) -> dict[str, float]:
    unlimited = "limits = { requests_per_s = 100_000, kb_per_s = 1_000_000 }"
    with monitor(0, settings=unlimited, build=build) as (deployment, _):
        before = task_per_event(deployment)
        rates = {batch: asyncio.run(through_the_monitor(deployment, batch)) for batch in (1, 10)}
        baseline = (before + task_per_event(deployment)) / 2
    print(f"  a no-op task for each event: {baseline:.0f} a second", file=sys.stderr)
    figures = {}
    for batch, (accepted, supervised) in rates.items():
        figures[f"accepted_{batch}"] = accepted / baseline
        figures[f"supervised_{batch}"] = supervised / baseline
    return figures
