"""An agent or a job as one row of a list, in the same words for `top`, `status` and the dashboard."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runtend.protocol.attention import Listed, Standing, Urgency, is_yet_to_print, standing_of
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.session_card import SessionCard
from runtend.protocol.status import (
    NO_OUTPUT_YET,
    ONLY_THE_END,
    Health,
    Outcome,
    SessionSummary,
    TeamWatch,
    WatchSummary,
)
from runtend.protocol.wording.phrases import FALSE_CLAIM, job_name, muted, session_name, session_state
from runtend.text.display import brief, clip, counted

PROJECT_CHARS = 40
DOING_CHARS = 300
AWAITED_CHARS = 40
JOB = "job"
LIVE_STATES: dict[Health, str] = {
    "ok": "running",
    "trouble": "trouble",
    "no_readable_output": "no output",
    "lost_contact": "lost contact",
    "judge_failing": "judge failing",
    "monitor_failing": "monitor failing",
}
END_STATES: dict[Outcome | None, str] = {"unknown": "ended", "detached": "unwatched", None: "ended"}

_BAR = re.compile(r"\|[ \u2580-\u259f#]{3,}\||[\u2500-\u259f]{3,}")  # A job's own progress bar.
# An ending is worded to follow "the job", and so begins with what a row's state has just said.
_STATE_AGAIN = re.compile(
    r"^(?:(?:failed|ended) with|was (?:killed|stopped|interrupted)|ended,(?: unconfirmed:)?|is no longer watched[;:]) "
)


@dataclass(frozen=True)
class ListRow:
    """Its texts are each one printable line, but they are users' and agents' words, and may hold any markup."""

    listed: Listed
    standing: Standing
    kind: str  # An agent's host, or `job`.
    project: str
    task: str
    state: str
    doing: str  # What is asked or wrong, or else what it is busy with, or else how it ended.
    age: str  # For how long it has waited, run, or been over.
    progress: float | None = None
    left: str = ""  # Such as `~4m left`.
    awaited: str | None = None  # The id of the job that an agent waits for, whose progress the agent's row then has.

    @property
    def name(self) -> str:
        if self.project:
            return f"{self.project}: {self.task}"
        return self.task

    @property
    def where(self) -> str:
        """Such as `codex@laptop`."""
        machine = _one_line(self.listed.machine, PROJECT_CHARS).partition(".")[0]
        if machine:
            return f"{self.kind}@{machine}"
        return self.kind

    @property
    def does_well(self) -> bool:
        return self.state in ("working", "running")

    @property
    def is_set_aside(self) -> bool:
        """Whether it is listed with those that run only because someone has marked it as seen."""
        return self.listed.seen and self.standing.urgency is Urgency.BUSY and not self.does_well

    @property
    def remarks(self) -> str:
        parts = []
        if self.listed.mutes:
            parts.append(muted(self.listed.mutes))
        if self.is_set_aside:
            parts.append("seen")
        return ", ".join(parts)

    @property
    def outlook(self) -> str:
        """Such as `42%, ~4m left`. It is empty if neither is known."""
        parts = []
        if self.progress is not None:
            parts.append(percent(self.progress))
        if self.left:
            parts.append(self.left)
        return ", ".join(parts)


def row_of(listed: Listed, now: Timestamp, others: Sequence[Listed] = ()) -> ListRow:
    """Word one row. Among `others`, an agent's jobs and subagents are looked for, to say what it waits for."""
    if isinstance(listed, WatchSummary):
        return _job_row(listed, now)
    return _agent_row(listed, now, others)


def rough(seconds: Seconds) -> str:
    """Return a span of time in at most five characters, which change seldom."""
    minutes, rest = divmod(int(max(seconds, 0)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d"
    if hours >= 10:
        return f"{hours}h"
    if hours:
        return f"{hours}h{minutes:02}m"
    if minutes:
        return f"{minutes}m"
    return f"{rest}s"


def percent(share: float) -> str:
    return f"{min(round(share * 100), 99)}%"  # Only a job that has ended is all done.


def _job_row(watch: WatchSummary, now: Timestamp) -> ListRow:
    standing = standing_of(watch, now)
    progress = watch.progress
    if standing.needs_attention:
        progress = None  # What is wrong needs the room.
    return ListRow(
        listed=watch,
        standing=standing,
        kind=JOB,
        project=_one_line(watch.project, PROJECT_CHARS),
        task=_one_line(job_name(watch)),
        state=_job_state(watch, now),
        doing=_one_line(_job_doing(watch)),
        age=rough(now - standing.since),
        progress=progress,
        left=_left(watch, now),
    )


def health_word(watch: WatchSummary | TeamWatch) -> str:
    if watch.health == "ended":
        return END_STATES.get(watch.outcome, str(watch.outcome))
    return LIVE_STATES[watch.health]


def _job_state(watch: WatchSummary, now: Timestamp) -> str:
    if not is_yet_to_print(watch, now):
        return health_word(watch)
    if watch.scheduler:
        return "waiting"
    return "starting"


def _job_doing(watch: WatchSummary) -> str:
    last_line = _BAR.sub(" ", watch.last_line)
    if watch.health == "ended":
        ending = _STATE_AGAIN.sub("", watch.health_detail)
        headline = (watch.cause or "").partition("\n")[0]
        if headline and not headline.startswith(ONLY_THE_END) and headline not in ending:
            return f"{ending}; {headline}"
        if watch.outcome == "failed" and last_line:
            return f"{ending}; {last_line}"
        return ending
    if watch.health == "ok" and last_line:
        return last_line
    if watch.health_detail == NO_OUTPUT_YET:
        return "it has printed nothing so far"
    return watch.health_detail


def _left(watch: WatchSummary, now: Timestamp) -> str:
    if watch.expected_end_at is None:
        return ""
    return f"~{rough(watch.expected_end_at - now)} left"


def _agent_row(session: SessionSummary, now: Timestamp, others: Sequence[Listed]) -> ListRow:
    standing = standing_of(session, now)
    kind = _one_line(session.host, PROJECT_CHARS)
    if session.subagent:
        kind = "subagent"

    jobs = [job for job in others if isinstance(job, WatchSummary) and _is_running_for(job, session)]
    row = ListRow(
        listed=session,
        standing=standing,
        kind=kind,
        project=_one_line(session.project, PROJECT_CHARS),
        task=session_name(session),
        state=session_state(session),
        doing=_one_line(_doing(session, len(jobs), _count_subagents(session, others))),
        age=rough(now - standing.since),
    )

    awaited = next((job for job in jobs if job.foreground), None)
    if awaited and session.state in ("working", "silent"):
        return _waiting_for(_job_row(awaited, now), row)
    return row


def _waiting_for(job: ListRow, agent: ListRow) -> ListRow:
    doing = f"waiting for {clip(job.task, AWAITED_CHARS)}: {job.doing}"
    return replace(agent, doing=doing, progress=job.progress, left=job.left, awaited=job.listed.id)


def _is_running_for(job: WatchSummary, session: SessionSummary) -> bool:
    return job.health != "ended" and (job.owner, job.session) == (session.owner, session.id)


def _count_subagents(session: SessionSummary, others: Sequence[Listed]) -> int:
    children = [other for other in others if isinstance(other, SessionSummary) and other.parent == session.id]
    return len([child for child in children if child.subagent and child.state in ("working", "stuck")])


def _doing(session: SessionSummary, jobs: int, subagents: int) -> str:
    if session.needs:
        return session.asked
    if session.state == "lost_contact":
        return "its link is gone, so how it stands is not known"
    card = session.activity
    if card and session.state == "stuck":
        return card.trouble or card.stuck or ""
    if subagents:
        return f"{counted(subagents, 'subagent')} at work"
    if jobs and session.state in ("idle", "jobs_only"):
        return f"{counted(jobs, 'job')} running"
    if not card:
        return ""
    return _latest_words(card)


def _latest_words(card: SessionCard) -> str:
    if card.false_claim:
        return FALSE_CLAIM
    if card.finished:
        return card.finished.reply
    return card.doing


def _one_line(text: str, limit: int = DOING_CHARS) -> str:
    return " ".join(brief(text, limit).split())
