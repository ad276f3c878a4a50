"""One session in a sidecar: its transcript and jobs go to the link, and its messages to the host."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from runtend.hosts.sidecar.following import Following
from runtend.hosts.sidecar.host import Event, Hook, Host
from runtend.hosts.sidecar.inbox import Inbox
from runtend.hosts.sidecar.pending_file import PendingFile
from runtend.link.bridge.bridge import Bridge
from runtend.link.desktop import notify_desktop
from runtend.protocol.events import SESSION_EVENT_TYPES

log = logging.getLogger(__name__)

SHOWN_WITHIN_S = 10


class HostSession:
    """Hold the sidecar's lock around every use."""

    def __init__(self, kind: type[Host], bridge: Bridge, later: Callable[[Callable[[], None]], None]) -> None:
        self.host = kind(lambda event: later(lambda: self._reported(event)))
        self.id: str = ""
        self.parent: str | None = None  # Of a subagent.
        self.jobs: dict[str, Event] = {}
        self.yielded_at: float | None = None  # When its turn ended, while no other has begun.
        self.for_person: dict[str, tuple[str, float]] = {}  # Lines to show, by message, each with when it came.
        self._halted_at: float | None = None
        self._bridge = bridge
        self._stop_orders: dict[str, Event] = {}  # By job.
        self._batch: int | None = None

    def open(self, hook: Hook, since: float, pending_folder: Path) -> bool:
        """If it was open before under another id, its jobs and watches carry on."""
        if not (transcript := self.host.attach(hook)):
            return False
        earlier = self.id
        self.id = hook.caller
        if hook.agent:
            self.parent = hook.session
        else:
            self.parent = None
        self._transcript, self._following = transcript, Following(hook.transcript, since)
        self._pending = PendingFile(pending_folder, self.id)
        self._cursors: dict[str, int] = {}
        self._inbox = Inbox(lambda message, receipt: self._bridge.hear({"op": receipt, "message": message}))
        self.tell("open", cwd=hook.cwd, jobs=list(self.jobs.values()), succeeds=earlier or None, parent=self.parent)
        return True

    def close(self, *, with_jobs: bool) -> None:
        self.step()
        for job in self.jobs if with_jobs else ():
            self.tell("job_end", job=job, killed=True, handed_on=self.parent is not None)
        self.tell("close")
        self.clear_pending_file()

    def clear_pending_file(self) -> None:
        self._pending.hold({})
        self._pending.tell()

    def on_hook(self, hook: Hook) -> str:
        self.host.on_hook(hook)
        self._inbox.went_as_context(self._pending.taken())
        self._inbox.went_as_context(texts := self._inbox.waiting(time.monotonic()))
        self._update_pending_file()
        return "\n\n".join(texts.values())

    def take_for_person(self) -> str:
        """For a hook's answer, where the host has no code of ours that shows them at once."""
        if self.host.reads_pending_file:
            return ""
        lines = self.for_person
        self.for_person = {}
        return "\n".join(line for line, _ in lines.values())

    def step(self) -> None:
        for row, text, is_news in self._following.rows():
            try:
                self._read_row(row, text, is_news)
            except Exception as error:  # The rows after it must be read now: this may be the session's last step.
                log.error("a transcript row is not understood: %s", type(error).__name__)  # Its text is not redacted.
                if is_news:
                    self._happened({"type": "missed", "count": 1})
        self.host.step()
        for job in list(self._cursors):
            self._read_job(job)
        self._update_pending_file()

    def obey(self, order: Event) -> None:
        match order["op"]:
            case "deliver":
                self._deliver(order, wakes=order["wakes"])
                if order["shown"]:
                    self._show(order)
            case "halt":
                self._halted_at = time.time()
                self.host.halt()
            case "withdraw":
                self._inbox.withdraw(order["id"])
            case "tell":
                self._inbox.tell(order["text"])
            case "follow" if order["job"] in self.jobs:
                self._cursors[order["job"]] = order["from"]
            case "follow":
                self.tell("job_end", job=order["job"])
            case "unfollow":
                self._cursors.pop(order["job"], None)
            case "stop":
                self._stop_orders[order["job"]] = order  # Neither host gives a reason, so we do once the job has ended.
                threading.Thread(target=self.host.stop_job, args=(order["job"],), daemon=True).start()
        self._update_pending_file()

    def tell(self, op: str, **fields: Any) -> None:
        self._bridge.hear(fields | {"op": op, "session": self.id})

    def _read_row(self, row: dict[str, Any], text: str, is_news: bool) -> None:
        if "[runtend]" in text and (progress := self._transcript.progress(row)):
            self._inbox.note(text, progress)
        events = self._transcript.translate(row)
        for event in events if is_news else ():
            if event["type"] in SESSION_EVENT_TYPES:
                self._happened(event)
            else:
                self.host.hear(event)

    def _update_pending_file(self) -> None:
        if self.host.reads_pending_file:
            self._inbox.went_as_context(self._pending.taken())
            self._pending.hold(self._inbox.waiting(time.monotonic()))
            now = time.time()
            self.for_person = {name: told for name, told in self.for_person.items() if now - told[1] < SHOWN_WITHIN_S}
            if self._halted_at and now - self._halted_at < SHOWN_WITHIN_S:
                halt = self._halted_at
            else:
                halt = None
            if not self.parent:
                lines = {name: line for name, (line, _) in self.for_person.items()}
                self._pending.tell(show=lines, mayRelease=self.host.may_release, halt=halt)

    def _show(self, message: Event) -> None:
        line = message["text"].partition("\n")[0] + (f" (subagent {self.id})" if self.parent else "")
        self.for_person[message["id"]] = line, time.time()
        # Nothing can reach the agent before its command ends, so only the person can cut that short.
        if message["id"] in self._inbox.to_wake_with() and self._transcript.calls:
            notify_desktop(line)

    def _deliver(self, message: Event, *, wakes: bool) -> None:
        self._inbox.add(message["id"], message["text"], wakes=wakes)
        self._wake()

    def _wake(self) -> None:
        for name, text in self._inbox.to_wake_with().items():
            match self.host.wake(text):
                case "taken":
                    self._inbox.note(text, "delivered")
                case "offered":
                    self._inbox.offered(name, time.monotonic())

    def _happened(self, event: Event) -> None:
        if event["type"] == "turn_end":
            self.yielded_at = time.monotonic()
        elif not event.get("cancelled"):  # A cancelled call's result may follow the end of its turn.
            self.yielded_at = None
        if event["type"] == "tool_result" and event["batch"] != self._batch:
            self._batch = event["batch"]
            self._inbox.model_stepped()
        self.tell("event", event=event)
        if event["type"] == "turn_end" and not event["cancelled"]:  # No hook is coming to carry a reminder.
            self._wake()

    def _read_job(self, job: str) -> None:
        output = self.host.read_job(job, self._cursors[job])
        if output.text:
            self._cursors[job] = output.next
            pieces = [{"source": "stdout", "text": output.text, "lost": output.lost}]
            self.tell("output", job=job, pieces=pieces, next=output.next)

    def _reported(self, event: Event) -> None:
        job = event.get("job", "")
        if event["type"] == "notice":
            self._inbox.tell(f"[runtend] notice: {event['text']}")
        elif event["type"] == "job":
            self.jobs[job] = {"started_at": time.time()} | self.jobs.get(job, {}) | event
            self.tell("job", **self.jobs[job])
        elif self.jobs.pop(job, None):
            if job in self._cursors:
                self._read_job(job)
            self.tell("job_end", **event, reason_shown=False)
            if order := self._stop_orders.pop(job, None):
                self._deliver(order, wakes=True)
