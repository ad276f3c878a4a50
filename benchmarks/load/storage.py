"""Redis's memory for each watch and each session, over 12 simulated hours."""

import itertools
import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.guard import guarded
from runtend.link.sessions.raw_events import parse_event
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import Output
from runtend.text.secrets import Redactor
from tests.support.redis_server import RedisServer
from tests.support.scenario import Scenario
from tests.support.traffic import job_lines, session_events

EACH = 8
STEP_S = 20
# In a step there is a line every 2 s, and an event every 5 s.
LINES = 10
EVENTS = 4


def kilobytes(redis, name: str) -> float:
    return sum(redis.memory_usage(key, samples=0) for key in redis.scan_iter(f"*[/:]{name}*")) / 1000


def describe(redis, what: str, names: list[str]) -> str:
    sizes = [kilobytes(redis, name) for name in names]
    return f"a {what} {statistics.median(sizes):.0f} KB (largest {max(sizes):.0f})"


def main() -> None:
    redactor = Redactor()
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as server:
        monitor = Scenario(server.client(), Path(folder))
        sessions = [monitor.session(name=f"session{number}") for number in range(EACH)]
        jobs = {session.watch(): job_lines(random.Random(number)) for number, session in enumerate(sessions)}
        steps = {session: session_events(random.Random(session.id)) for session in sessions}
        for hour in range(1, 13):
            for _ in range(3600 // STEP_S):
                for job, log in jobs.items():
                    lines = list(itertools.islice(log, LINES))
                    events = [Output(watch=job.id, at=monitor.now, source="out", lines=lines)]
                    for step in itertools.islice(steps[job.session], EVENTS):
                        events.append(outgoing(parse_event(step), job.session.id, monitor.now, redactor))
                    job.session.send(*events)
                monitor.advance(STEP_S, step=STEP_S)
            if hour in (1, 6, 12):
                of_a_watch = describe(monitor.redis, "watch", [job.id for job in jobs])
                of_a_session = describe(monitor.redis, "session", [session.id for session in sessions])
                print(f"Redis after {hour} h: {of_a_watch}, {of_a_session}")


if __name__ == "__main__":
    guarded(main)
