"""What `runtend status` and the API show."""

from pydantic import Field

from runtend.core.events import Mode, Model, SourceCondition, Timestamp
from runtend.core.jobs.checks import Check
from runtend.core.jobs.endings import Outcome
from runtend.core.jobs.health import Health
from runtend.core.messages import Message, Receipt


class SourceStatus(Model):
    name: str
    condition: SourceCondition
    detail: str
    lines: int
    skipped_bytes: int


class IncidentStatus(Model):
    kind: str
    summary: str
    since: Timestamp
    open: bool
    evidence: list[str]
    message: str


class MessageStatus(Message):
    receipt: Receipt
    at: Timestamp


class WatchSummary(Model):
    id: str
    session: str
    purpose: str
    command: str
    machine: str
    job: str | None
    pid: int | None
    mode: Mode
    health: Health
    health_detail: str
    outcome: Outcome | None
    exit_code: int | None
    started_at: Timestamp
    last_output_at: Timestamp | None
    next_check_at: Timestamp | None


class WatchStatus(WatchSummary):
    sources: list[SourceStatus]
    gaps: int
    skipped_bytes: int
    incidents: list[IncidentStatus] = Field(description="The open ones, and the latest that closed")
    checks_made: int
    consecutive_failures: int
    judge_tokens: int
    stoppable: bool
    checks: list[Check] = Field(description="The last three, newest first")
    messages: list[MessageStatus]
    tail: list[str] = Field(description="Untrusted job output")


class SessionSummary(Model):
    id: str
    host: str
    machine: str
    cwd: str
    mode: Mode
    opened_at: Timestamp


class SessionStatus(SessionSummary):
    watches: list[WatchSummary]
    pending: list[MessageStatus]


class Forgotten(Model):
    watches: int


class Spend(Model):
    calls: int
    tokens: int


class JudgeStatus(Model):
    provider: str
    user_today: Spend
    team_today: Spend


class Overview(Model):
    user: str
    now: Timestamp
    judge: JudgeStatus
    watches: list[WatchSummary]
    sessions: list[SessionSummary]


class TokenInfo(Model):
    id: str
    name: str
    admin: bool
    created_at: Timestamp
