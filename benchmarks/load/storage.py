"""Redis's memory for each watch and each session, over 12 simulated hours."""

import itertools
import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.guard import guarded
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import Output
from runtend.text.secrets import Redactor
from tests.support.redis_server import RedisServer
from tests.support.scenario import Scenario
from tests.support.traffic import job_lines, session_events

EACH = 8
STEP_S = 20
LINES, EVENTS = 10, 4  # In a step: a line every 2 s, and an event every 5 s.


def kilobytes(redis, name: str) -> float:
    return sum(redis.memory_usage(key, samples=0) for key in redis.scan_iter(f"*[/:]{name}*")) / 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as server:
        monitor, redactor = Scenario(server.client(), Path(folder)), Redactor()
        sessions = [monitor.session(name=f"session{number}") for number in range(EACH)]
        jobs = {session.watch(): job_lines(random.Random(number)) for number, session in enumerate(sessions)}
        steps = {session: session_events(random.Random(session.id)) for session in sessions}
        for hour in range(1, 13):
            for _ in range(3600 // STEP_S):
                for job, lines in jobs.items():
                    written = Output(
                        watch=job.id, at=monitor.now, source="out", lines=[*itertools.islice(lines, LINES)]
                    )
                    happened = itertools.islice(steps[job.session], EVENTS)
                    job.session.send(written, *(outgoing(e, job.session.id, monitor.now, redactor) for e in happened))
                monitor.advance(STEP_S, step=STEP_S)
            if hour in (1, 6, 12):
                sizes = {
                    "watch": [kilobytes(monitor.redis, job.id) for job in jobs],
                    "session": [kilobytes(monitor.redis, session.id) for session in sessions],
                }
                words = (
                    f"a {name} {statistics.median(kb):.0f} KB (largest {max(kb):.0f})" for name, kb in sizes.items()
                )
                print(f"Redis after {hour} h: {', '.join(words)}")


if __name__ == "__main__":
    guarded(main)
