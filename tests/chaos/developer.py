"""A developer's machine: a real link process, for which we play the adapter, the agents and their jobs."""

import json
import os
import queue
import random
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from tests.chaos.network import Network
from tests.support.traffic import job_lines, like_failures, session_events

ANSWER_S = 180  # On a starved machine, a restarted link can take over a minute to load.
SUBAGENTS = 2
# With a condition, no check is put off for over two minutes. So the run can wait for each one that is stated.
PURPOSE = "the nightly run; tell me if it goes wrong"
VERDICT = json.dumps({"action": "continue", "next_check_s": 10, "reason": "all is well"})


@dataclass
class LoggingJob:
    """A job that is only a log file, which we write and the link follows."""

    log: object
    lines: object
    watch: str = ""
    written: int = 0
    failed: bool = False

    def write(self, lines):
        self.written += len(lines)
        with self.log.open("a", encoding="utf-8") as file:
            file.write("".join(f"{line}\n" for line in lines))


@dataclass
class PlayedSession:
    """A session whose agent we play."""

    id: str
    events: object
    jobs: list[LoggingJob] = field(default_factory=list)
    sent: int = 0
    stuck: bool = False
    parent: str | None = None


class Developer:
    def __init__(self, name, deployment, sessions, jobs_each, seed, host_judges=False):
        self.name = name
        self.folder = deployment.folder / name
        self.folder.mkdir()
        self.network = Network(deployment.ports["8000"])
        ours = {"RUNTEND_HOME": str(self.folder), "RUNTEND_URL": self.network.url, "RUNTEND_LINK__SPOOL_MB": "2"}
        if host_judges:
            ours |= {"RUNTEND_JUDGE__PROVIDER": "host", "RUNTEND_JUDGE__HOST_DAILY_CALLS": "unlimited"}
        self._environ = {"PATH": os.environ["PATH"]} | deployment.member(name) | ours
        self.received = defaultdict(dict)  # Each session's messages, by id.
        self.host_judges = host_judges
        self.kills = 0
        self.answers = 0
        self.builds = []  # The watches of a job that succeeds each time.
        self.lock = threading.RLock()  # A link is never killed between our telling it something and its spooling that.
        self._writing = threading.Lock()
        self._results = queue.Queue()
        rng = random.Random(f"{seed} {name}")
        self.sessions = [
            PlayedSession(f"{name}-s{n}", session_events(random.Random(rng.random()))) for n in range(sessions)
        ]
        for session in self.sessions:
            logs = (self.folder / f"{session.id}-{number}.log" for number in range(jobs_each))
            session.jobs = [LoggingJob(log, job_lines(random.Random(rng.random()))) for log in logs]
        self.subagents = self.sessions[1:][-SUBAGENTS:]
        for subagent in self.subagents:
            subagent.parent = self.sessions[0].id

    @property
    def jobs(self):
        jobs = []
        for session in self.sessions:
            jobs += session.jobs
        return jobs

    def a_healthy_job(self):
        return next(job for job in self.jobs if not job.failed)

    def begin(self):
        self._start_link()
        for session in self.sessions:
            for job in session.jobs:
                job.log.touch()
                answer = self._call(session, "watch_job", purpose=PURPOSE, log_paths=[str(job.log)])
                job.watch = answer["text"].split()[1]

    def write_logs(self, rng):
        for job in self.jobs:
            if not job.failed and rng.random() < 0.5:
                job.write([next(job.lines)])

    def take_steps(self, rng):
        for session in self.sessions:
            with self.lock:
                if not session.stuck and rng.random() < 0.3:
                    self.happen(session, [next(session.events)])

    def get_stuck(self, session):
        with self.lock:
            session.stuck = True
            self.happen(session, like_failures())

    def ignore_steers(self):
        """A stuck subagent goes on until its parent has been told."""
        for subagent in self.subagents:
            if subagent.stuck and not self.told_of(subagent):
                self.happen(subagent, like_failures())

    def told_of(self, subagent):
        """Return how many times its parent has heard that it is stuck."""
        texts = list(self.received[subagent.parent].values())
        return len([text for text in texts if f"your subagent {subagent.id} goes on" in text])

    def run_the_build(self):
        session = self.sessions[0]
        job = f"bash-{len(self.builds)}"
        with self.lock:
            self._say(op="job", session=session.id, job=job, command="make all", started_at=time.time())
            self.builds.append(self._call(session, "watch_job", job_id=job, purpose="the build")["text"].split()[1])
            self._say(
                op="output", session=session.id, job=job, pieces=[{"source": "stdout", "text": "built\n"}], next=6
            )
            self._say(op="job_end", session=session.id, job=job, exit_code=0)
            self._call(session, "no_such_tool")

    def happen(self, session, events):
        with self.lock:
            for event in events:
                session.sent += 1
                self._say(op="event", session=session.id, event=event | {"batch": session.sent})
            self._call(session, "no_such_tool")  # It is answered once the link has read all before it.

    def kill_link(self):
        with self.lock:
            self.kills += 1
            self.end()
            self._start_link()

    def end(self):
        self._link.kill()
        self._link.wait()

    def _start_link(self):
        command = [sys.executable, "-P", "-m", "runtend.hosts.dsh", "--mode=act"]
        self._link = subprocess.Popen(command, env=self._environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        threading.Thread(target=self._listen, args=(self._link.stdout,), daemon=True).start()
        for session in self.sessions:
            self._say(op="open", session=session.id, cwd=str(self.folder), parent=session.parent)

    def _call(self, session, tool, **arguments):
        self._say(op="call", id=0, session=session.id, tool=tool, arguments=arguments)
        return self._results.get(timeout=ANSWER_S)

    def _say(self, **message):
        with self._writing:
            self._link.stdin.write(json.dumps(message).encode() + b"\n")
            self._link.stdin.flush()

    def _listen(self, output):
        for message in (json.loads(line) for line in output if line.endswith(b"\n")):
            if message["op"] == "result":
                self._results.put(message)
            elif message["op"] == "ask":
                self.answers += 1
                with suppress(OSError):
                    self._say(op="written", id=message["id"], text=VERDICT, model=f"answer {self.answers}")
            elif message["op"] == "deliver":
                self.received[message["session"]][message["id"]] = message["text"]
                with suppress(OSError):  # Then its successor delivers it again.
                    self._say(op="seen", message=message["id"])
