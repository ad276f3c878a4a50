"""Links simulated on one event loop, so that they leave the cores to the monitor. They keep the real link's timing."""

import asyncio
import json
import math
import random
import time
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from runtend.detect.jobs.urgency import looks_wrong
from runtend.link.live_watches import READ_EVERY_S
from runtend.link.sending.pace import ALERT_S, Pace, heartbeat_interval
from runtend.link.sending.receiver import POLL_WAIT_S
from runtend.protocol.events import Accepted, LinkEvent
from tests.support.traffic import job_lines, session_events

_EVENT = TypeAdapter(LinkEvent)
BULK = ("output", "heartbeat")  # Their kind says nothing about the pace, so they need not be parsed.
LINE_EVERY_S = 2
EVENT_EVERY_S = 5
KEEP_ALIVE_S = 20


class Connection:
    """The least of HTTP that the monitor takes, since a real client would use the CPU that is being measured."""

    def __init__(self, member: dict[str, str]) -> None:
        self._address = urlsplit(member["RUNTEND_URL"])
        self._token = member["RUNTEND_TOKEN"]
        self._streams = None
        self._idle_since = math.inf

    async def post(self, path: str, body: dict) -> dict:
        if time.monotonic() - self._idle_since > KEEP_ALIVE_S:
            self.close()
        self._idle_since = math.inf
        if not self._streams:
            self._streams = await asyncio.open_connection(self._address.hostname, self._address.port)
        reader, writer = self._streams

        content = json.dumps(body).encode()
        head = (
            f"POST {path} HTTP/1.1\r\n"
            "Host: monitor\r\n"
            f"Authorization: Bearer {self._token}\r\n"
            "Content-Type: application/json\r\n"
            f"Content-Length: {len(content)}\r\n\r\n"
        )
        writer.write(head.encode() + content)

        answers_head = await reader.readuntil(b"\r\n\r\n")
        length = int(answers_head.split(b"content-length: ")[1].split()[0])
        answer = await reader.readexactly(length)
        self._idle_since = time.monotonic()
        assert answers_head.startswith(b"HTTP/1.1 200"), answer
        return json.loads(answer)

    def close(self) -> None:
        if self._streams:
            _, writer = self._streams
            writer.close()
        self._streams = None


class SimulatedJob:
    def __init__(self, name: str, link: "SimulatedLink", rng: random.Random) -> None:
        self.id = name
        self._link = link
        self._lines = job_lines(rng)
        self.fault_at: float | None = None
        self.reminded_after: float | None = None
        self._wrote_at = -math.inf
        self._looked_wrong_at = -math.inf
        self._timer = asyncio.get_running_loop().call_later(rng.uniform(0, LINE_EVERY_S), self._step)

    def plant(self, fault: str) -> None:
        """Print a fault, and nothing after it. It is sent as late as the real link could read it."""
        self.fault_at = time.time()
        self.stop()
        self._timer = asyncio.get_running_loop().call_later(READ_EVERY_S, self._step, fault.splitlines())

    def stop(self) -> None:
        self._timer.cancel()

    def _step(self, lines: list[str] | None = None) -> None:
        now = time.time()
        if not self.fault_at and now >= self._wrote_at + LINE_EVERY_S - 0.01:
            lines = [next(self._lines)]
        if lines:
            event = {"type": "output", "watch": self.id, "source": "stdout", "lines": lines}
            self._wrote_at = now
            if looks_wrong(lines):
                self._looked_wrong_at = now
        else:
            event = {"type": "heartbeat", "watch": self.id}
        alert = now - self._looked_wrong_at <= ALERT_S
        self._link.append(event, alert=alert)

        wait_s = heartbeat_interval(now - self._wrote_at, alert=alert)
        if not self.fault_at:
            wait_s = min(wait_s, self._wrote_at + LINE_EVERY_S - now)
        self._timer = asyncio.get_running_loop().call_later(wait_s, self._step)


class SimulatedLink:
    """One session and its jobs."""

    def __init__(self, name: str, member: dict[str, str]) -> None:
        self.name = name
        self.jobs: dict[str, SimulatedJob] = {}
        self.sent = 0
        self._rng = random.Random(name)
        self.session = session_events(self._rng)
        self._sending = Connection(member)
        self._polling = Connection(member)
        self._spool: list[dict] = []
        self._pace = Pace()
        self._due = asyncio.Event()
        self._running = False
        self.append({"type": "session", "session": name, "host": "bench", "mode": "act", "supervised": True})

    def append(self, event: dict, *, alert: bool = False) -> None:
        self.sent += 1
        self._spool.append(event | {"seq": self.sent, "at": time.time()})
        if not self._running:
            return
        due_at = self._pace.due_at
        parsed = []
        if event["type"] not in BULK:
            parsed.append(_EVENT.validate_python(self._spool[-1]))
        self._pace.note(parsed, alert=alert)
        if len(self._spool) == 1 or self._pace.due_at < due_at:
            self._due.set()

    def add_session_event(self) -> None:
        self.append(next(self.session) | {"session": self.name})

    def add_job(self) -> SimulatedJob:
        name = f"{self.name}-w{len(self.jobs)}"
        self.append({"type": "started", "watch": name, "session": self.name, "purpose": "the nightly run"})
        self.jobs[name] = SimulatedJob(name, self, self._rng)
        return self.jobs[name]

    async def send(self) -> dict:
        events = self._spool
        self._spool = []
        return await self._sending.post("/v1/batches", {"spool": self.name, "events": events})

    async def run(self) -> None:
        self._running = True
        try:
            await asyncio.gather(self._work(), self._send(), self._receive())
        finally:
            self.close()

    def close(self) -> None:
        for job in self.jobs.values():
            job.stop()
        self._sending.close()
        self._polling.close()

    async def _work(self) -> None:
        await asyncio.sleep(self._rng.uniform(0, EVENT_EVERY_S))
        while True:
            self.add_session_event()
            await asyncio.sleep(EVENT_EVERY_S)

    async def _send(self) -> None:
        while True:
            self._due.clear()
            wait_s = self._pace.due_at - time.monotonic()
            if not self._spool:
                await self._due.wait()
            elif wait_s > 0:
                timer = asyncio.get_running_loop().call_later(wait_s, self._due.set)
                await self._due.wait()
                timer.cancel()
            else:
                self._pace.sending(time.monotonic())
                answer = await self.send()
                self._pace.heed(Accepted.model_validate(answer))

    async def _receive(self) -> None:
        have: list[str] = []
        while True:
            mail = await self._polling.post("/v1/poll", {"sessions": [self.name], "have": have, "wait_s": POLL_WAIT_S})
            have = [name for name in have if name not in mail["gone"]]
            for message in mail["messages"]:
                job = self.jobs.get(message["watch"])
                assert job, f"a healthy session got: {message['text']}"
                assert job.fault_at, f"a healthy job got: {message['text']}"
                if not job.reminded_after:
                    job.reminded_after = time.time() - job.fault_at
                have.append(message["id"])
                self.append({"type": "receipt", "message": message["id"], "receipt": "seen"})
