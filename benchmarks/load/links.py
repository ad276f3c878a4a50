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
    def __init__(self, member: dict[str, str]) -> None:
        self._address, self._token = urlsplit(member["RUNTEND_URL"]), member["RUNTEND_TOKEN"]
        self._streams, self._used_at = None, math.inf

    async def post(self, path: str, body: dict) -> dict:
        if time.monotonic() - self._used_at > KEEP_ALIVE_S:
            self.close()
        self._used_at = math.inf
        self._streams = self._streams or await asyncio.open_connection(self._address.hostname, self._address.port)
        (reader, writer), content = self._streams, json.dumps(body).encode()
        head = (
            f"Authorization: Bearer {self._token}\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
        )
        writer.write(f"POST {path} HTTP/1.1\r\nHost: monitor\r\n{head}\r\n\r\n".encode() + content)
        answered = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(answered.split(b"content-length: ")[1].split()[0]))
        self._used_at = time.monotonic()
        assert answered.startswith(b"HTTP/1.1 200"), answer
        return json.loads(answer)

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


class Job:
    def __init__(self, name: str, link: "SimulatedLink", rng: random.Random) -> None:
        self.id, self._link, self._lines = name, link, job_lines(rng)
        self.fault_at: float | None = None
        self.reminded_after: float | None = None
        self._wrote_at = self._looked_wrong_at = -math.inf
        self._timer = asyncio.get_running_loop().call_later(rng.uniform(0, LINE_EVERY_S), self._step)

    def plant(self, fault: str) -> None:
        """The real link would read it within this time."""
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
            self._wrote_at, self._looked_wrong_at = now, now if looks_wrong(lines) else self._looked_wrong_at
        alert = now - self._looked_wrong_at <= ALERT_S
        event = {"type": "output", "source": "stdout", "lines": lines} if lines else {"type": "heartbeat"}
        self._link.append(event | {"watch": self.id}, alert=alert)
        # The release's link follows every line with heartbeats.
        beat_s = heartbeat_interval(now - self._wrote_at, alert=alert or not self._link.knows_calm)
        line_s = math.inf if self.fault_at else self._wrote_at + LINE_EVERY_S - now
        self._timer = asyncio.get_running_loop().call_later(min(beat_s, line_s), self._step)


class SimulatedLink:
    """One session and its jobs. It keeps the pace of the link that goes with the monitor: today's, or the release's."""

    def __init__(self, name: str, member: dict[str, str]) -> None:
        self.name, self.jobs, self.sent, self.knows_calm = name, {}, 0, True
        self._rng = random.Random(name)
        self.session = session_events(self._rng)
        self._sending, self._polling = Connection(member), Connection(member)
        self._spool: list[dict] = []
        self._pace, self._due, self._running = Pace(), asyncio.Event(), False
        self.append({"type": "session", "session": name, "host": "bench", "mode": "act", "supervised": True})

    def append(self, event: dict, *, alert: bool = False) -> None:
        self.sent += 1
        self._spool.append(event | {"seq": self.sent, "at": time.time()})
        if not self._running:
            return
        due_at = self._pace.due_at
        self._pace.note([] if event["type"] in BULK else [_EVENT.validate_python(self._spool[-1])], alert=alert)
        if len(self._spool) == 1 or self._pace.due_at < due_at:
            self._due.set()

    def add_session_event(self) -> None:
        self.append(next(self.session) | {"session": self.name})

    def add_job(self) -> Job:
        name = f"{self.name}-w{len(self.jobs)}"
        self.append({"type": "started", "watch": name, "session": self.name, "purpose": "the nightly run"})
        self.jobs[name] = Job(name, self, self._rng)
        return self.jobs[name]

    async def send(self) -> dict:
        events, self._spool = self._spool, []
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
            if not self._spool:
                await self._due.wait()
            elif self.knows_calm and (wait_s := self._pace.due_at - time.monotonic()) > 0:
                timer = asyncio.get_running_loop().call_later(wait_s, self._due.set)
                await self._due.wait()
                timer.cancel()
            else:
                self._pace.sending(time.monotonic())
                answer = await self.send()
                self._pace.heed(Accepted.model_validate(answer))
                self.knows_calm = "calm_pause_s" in answer
                await asyncio.sleep(0 if self.knows_calm else answer["pause_s"])

    async def _receive(self) -> None:
        have: list[str] = []
        while True:
            mail = await self._polling.post("/v1/poll", {"sessions": [self.name], "have": have, "wait_s": POLL_WAIT_S})
            have = [name for name in have if name not in mail["gone"]]
            for message in mail["messages"]:
                job = self.jobs.get(message["watch"])
                assert job, f"a healthy session got: {message['text']}"
                assert job.fault_at, f"a healthy job got: {message['text']}"
                job.reminded_after = job.reminded_after or time.time() - job.fault_at
                have.append(message["id"])
                self.append({"type": "receipt", "message": message["id"], "receipt": "seen"})
