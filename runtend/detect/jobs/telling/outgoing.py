"""Collects what one digest of a watch has to say."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from runtend.detect.jobs.state import Incident, Watch
from runtend.detect.jobs.telling.endings import ending
from runtend.protocol.events import Started
from runtend.protocol.messages import MAX_QUOTED_LINES, Kind, Message, first_line, render
from runtend.text.display import brief, clip, duration


@dataclass
class Outgoing:
    watch: Watch
    send: list[Message] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)
    closed: list[Incident] = field(default_factory=list)
    check_now: bool = False
    not_stopped: str | None = None  # Why advice to stop the job was not followed.

    def say(
        self,
        kind: Kind,
        cause: str,
        summary: str,
        *,
        context: Sequence[str] = (),
        evidence: Sequence[str] = (),
        shown: Sequence[str] = (),
        follows: str | None = None,
        once: bool = False,
        to: str | None = None,
    ) -> str:
        """Add a message, and return its id. Its text quotes `shown`, if that says more than the rule's evidence."""
        spec = self.watch.spec
        self.watch.messages_made += 1
        message_id = f"{spec.watch}.{self.watch.messages_made}"
        summary = brief(summary, 280)
        lines = [clip(line, 400) for line in evidence[-MAX_QUOTED_LINES:]]
        footer = _footer(spec)
        self.send.append(
            Message(
                id=message_id,
                kind=kind,
                session=to or spec.session,
                watch=spec.watch,
                cause=cause,
                summary=summary,
                evidence=lines,
                text=render(kind, message_id, summary, [_describe_job(self.watch), *context], shown or lines, footer),
                follows=follows,
                once=once,
            )
        )
        return message_id

    def mark_awaited(self, message_id: str, words: str, goal: str = "") -> None:
        """Make one of these messages wake its agent in any mode, and put the words under its first line."""
        for index, message in enumerate(self.send):
            if message.id != message_id:
                continue
            kind = message.kind
            if kind == "notice":
                kind = "reminder"
            _, _, rest = message.text.partition("\n")
            text = "\n".join([first_line(kind, message.id, message.summary), words, rest])
            self.send[index] = message.model_copy(update={"kind": kind, "text": text, "awaited": True, "goal": goal})


def _footer(spec: Started) -> str:
    # Only an agent's own link carries watches on, and that agent has the tools.
    if spec.resumable:
        status = f'watch_status("{spec.watch}")'
        output = f'job_log("{spec.watch}")'
    else:
        status = f"runtend status {spec.watch}"
        output = f"runtend logs {spec.watch}"
    if spec.kept:
        return f"More: {status}. Its output: {output}"
    return f"More: {status}"


def _describe_job(watch: Watch) -> str:
    spec = watch.spec
    job = "The job"
    if spec.job:
        job += f" {spec.job}"
    name = spec.purpose or spec.command or spec.scheduler or next(iter(watch.sources), "")
    return f'{job} "{brief(name, 120)}" {_state_in_words(watch)} (watched for {duration(watch.clock)}).'


def _state_in_words(watch: Watch) -> str:
    # A host may hold a message until after the job has ended, so it must not speak of the present.
    if watch.ended:
        return ending(watch.ended).words
    if watch.waiting:
        return "was waiting to run when this was written"
    if (watch.spec.pid or watch.spec.job or watch.scheduled) and not watch.contact_lost:
        return "was running when this was written"
    return "was not known to have ended when this was written"
