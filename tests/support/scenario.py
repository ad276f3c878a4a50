"""The store, the tasks and the API in one process, with a fake clock and a queue that tests control."""

import itertools

from fastapi.testclient import TestClient
from runtend.tasks.check import run_check
from runtend.tasks.context import TaskContext
from runtend.tasks.digest import drain
from runtend.tasks.escalate import run_escalation
from runtend.tasks.harvest import run_harvest
from runtend.tasks.probe import run_probe
from runtend.tasks.tell_of_waits import run_telling

from runtend.monitor.api.app import create_app
from runtend.monitor.api.context import Monitor
from runtend.monitor.store import Store
from runtend.monitor.store.connection.backend import Backend
from runtend.protocol.events import (
    Acknowledged,
    Batch,
    Ended,
    Heartbeat,
    Needs,
    Output,
    Said,
    SessionOpened,
    Started,
    Todo,
    ToolResult,
    TurnEnd,
)
from runtend.protocol.messages import Poll
from runtend.protocol.settings import Settings
from runtend.system.home import Home

BATCH_EVENTS = 50


class Scenario:
    def __init__(self, redis, folder):
        self.redis = redis
        self.now = 1_800_000_000.0
        self.settings = Settings()
        self.store = Store(Backend(redis, lambda: self.now, self))
        self.context = TaskContext(self.store, self.store.overrides.over(lambda: self.settings), Home(folder))
        self.api = TestClient(create_app(Monitor(self.store, lambda: self.settings, Home(folder))))
        self.queue = []  # Each task's time, and a check's arguments or None for a digest.
        self.copies = 1  # How many times each task is delivered.
        self.workers_up = True
        self.jobs = []
        self._numbers = itertools.count(1)

    def configure(self, **settings):
        self.settings = Settings.model_validate(settings)

    # The store sends its tasks to these six, in the place of Celery.

    def digest(self):
        self.queue += [(self.now, None)] * self.copies

    def check(self, watch, generation, countdown_s):
        self.queue += [(self.now + countdown_s, (watch, generation))] * self.copies

    def probe(self, ref):
        run_probe(self.context, ref)

    def escalate(self, alarm):
        for _ in range(self.copies):
            run_escalation(self.context, alarm)

    def tell_of_waits(self, user):
        for _ in range(self.copies):
            run_telling(self.context, user)

    def harvest(self, session):
        for _ in range(self.copies):
            run_harvest(self.context, session)

    # What tests call.

    def ingest(self, user, batch):
        (accepted,) = self.store.streams.ingest([(user, batch)])
        if isinstance(accepted, Exception):
            raise accepted
        return accepted

    def claim(self):
        return next(iter(self.store.streams.claim(1)), None)

    def commit(self, lease, digested):
        return self.store.streams.commit([(lease, digested)]) == [True]

    def work(self):
        """Run every task that is due, and those that they send."""
        while self.workers_up:
            due = [(at, check) for at, check in self.queue if at <= self.now]
            if not due:
                return
            self.queue.remove(due[0])
            _, check = due[0]
            if check:
                run_check(self.context, *check)
            else:
                drain(self.context)

    def advance(self, seconds, step=5):
        """Let time pass, with live links sending heartbeats and the reconciler sweeping."""
        end = self.now + seconds
        while self.now < end:
            self.now = min(self.now + step, end)
            for job in self.jobs:
                if job.beating:
                    job.session.send(Heartbeat(watch=job.id, at=self.now))
            self.store.schedule.reconcile()
            self.work()

    def session(self, user="ada", mode="act", name=None, **opened):
        return ScriptedSession(self, user, name or f"s{self.number()}", mode, {"project": "shop"} | opened)

    def watch(self, **spec):
        return self.session().watch(**spec)

    def number(self):
        return next(self._numbers)

    def headers(self, user, admin=False):
        self.store.tokens.add(f"token-of-{user}", user, admin=admin)
        return {"Authorization": f"Bearer token-of-{user}"}


class ScriptedSession:
    """A session with its link."""

    def __init__(self, monitor, user, name, mode, opened):
        self.monitor = monitor
        self.user = user
        self.id = name
        self.spool = f"spool{monitor.number()}"
        self.seq = 0
        self.online = True
        self.unsent = []
        self.received = []
        self.send(SessionOpened(at=monitor.now, session=name, host="test", mode=mode, supervised=True, **opened))

    def send(self, *events):
        for event in events:
            self.seq += 1
            self.unsent.append(event.model_copy(update={"seq": self.seq}))
        while self.online and self.unsent:
            batch = self.unsent[:BATCH_EVENTS]
            self.unsent = self.unsent[BATCH_EVENTS:]
            self.last_batch = Batch(spool=self.spool, events=batch, backlog=bool(self.unsent))
            self.monitor.ingest(self.user, self.last_batch)
            self.monitor.work()

    def reconnect(self):
        self.online = True
        self.send()

    def watch(self, **spec):
        job = ScriptedJob(self, f"w{self.monitor.number()}")
        self.monitor.jobs.append(job)
        self.send(Started(at=self.monitor.now, watch=job.id, session=self.id, pid=4242, **spec))
        return job

    def tell(self, event, **fields):
        self.monitor.now += 2
        self.send(event(session=self.id, at=self.monitor.now, **fields))

    def call(self, tool, output="", ok=True, **given):
        self.tell(ToolResult, tool=tool, input=given, output=output, ok=ok)

    def bash(self, command, output="", exit_code=0, **fields):
        given = {"command": command}
        self.tell(ToolResult, tool="bash", input=given, output=output, exit_code=exit_code, ok=not exit_code, **fields)

    def edit(self, old, new, path="app.py"):
        self.call("edit", "the file was changed", file_path=path, old_string=old, new_string=new)

    def fail(self, times=3):
        for _ in range(times):
            self.bash(f"python job.py --try {self.monitor.number()}", "ModuleNotFoundError: No module named 'yaml'", 1)

    def explore(self, times):
        for _ in range(times):
            self.bash(f"cat part{self.monitor.number()}.py", f"part {self.monitor.number()}")

    def todo(self, **statuses):
        self.tell(Todo, items=[{"text": text, "status": status} for text, status in statuses.items()])

    def need(self, needs, asked="", **fields):
        self.tell(Needs, needs=needs, asked=asked, **fields)

    def turn(self, text="go on"):
        self.tell(Said, type="user_message", text=text)
        self.tell(TurnEnd)

    def status(self):
        return self.monitor.api.get(f"/v1/sessions/{self.id}", headers=self.monitor.headers(self.user)).json()

    def pending(self):
        return self.monitor.store.outbox.collect(self.user, Poll(sessions=[self.id])).messages

    def read(self, kind=None):
        """Return every message so far. Those that are pending count as seen from now on."""
        for message in self.pending():
            self.received.append(message)
            self.send(Acknowledged(at=self.monitor.now, message=message.id, receipt="seen"))
        return [message for message in self.received if kind in (None, message.kind)]

    def causes(self, kind=None):
        return [message.cause for message in self.read(kind)]


class ScriptedJob:
    """A watched job, whose events the test sends."""

    def __init__(self, session, name):
        self.session = session
        self.monitor = session.monitor
        self.id = name
        self.ref = f"{session.user}/{name}"
        self.beating = True

    def send(self, event, **fields):
        self.session.send(event(watch=self.id, at=self.monitor.now, **fields))

    def log(self, *lines, source="stdout", pending=""):
        self.send(Output, source=source, lines=list(lines), pending=pending)

    def train(self, losses):
        for loss in losses:
            self.log(f"step={self.monitor.number()} loss={loss}")

    def work(self, seconds):
        for _ in range(seconds // 10):
            self.log(f"wrote shard {self.monitor.number()}")
            self.monitor.advance(10, step=10)

    def go_nan(self):
        self.train([2.1, 2.0, "nan", "nan", "nan"])

    def recover(self):
        self.train([1.9, 1.8, 1.7, 1.6, 1.5, 1.4])

    def end(self, how="exited", **fields):
        self.beating = False
        self.send(Ended, how=how, **fields)

    def status(self):
        return self.monitor.api.get(f"/v1/watches/{self.id}", headers=self.monitor.headers(self.session.user)).json()

    def receipts(self):
        return [(message["kind"], message["receipt"]) for message in self.status()["messages"]]
