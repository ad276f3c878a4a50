"""Reads where the time went in a Claude Code session."""

from collections import defaultdict
from typing import Any

from runtend.hosts.claude_code.asked import PLAN_TOOL, QUESTION_TOOL, need_of
from runtend.hosts.claude_code.running_times import EndedCall, Traces, may_have_asked, recorded_s, was_refused
from runtend.hosts.claude_code.tool_results import text_of, workdir_of
from runtend.hosts.transcripts.clock import AgentClock
from runtend.hosts.transcripts.reader import Row
from runtend.hosts.transcripts.timekeeper import Timekeeper
from runtend.hosts.transcripts.timeline import CallWait, Part, TimedCall, Timeline
from runtend.hosts.transcripts.times import parse_time
from runtend.protocol.events import Timestamp

QUESTION_TOOLS = (QUESTION_TOOL, PLAN_TOOL)
SUBAGENT_TOOLS = ("Task", "Agent")
DEFAULT_LIMIT_MS = 120_000
LIMIT_SLACK_S = 1

Fields = dict[str, Any]


class ClaudeTimekeeper(Timekeeper):
    def __init__(self) -> None:
        super().__init__()
        self._mode: object = None
        self._latest: Timestamp = 0
        self._subagents: dict[str, AgentClock] = {}  # By the call that started each.
        self._traces: defaultdict[str, Traces] = defaultdict(Traces)  # By call.
        self._versions_with_progress: set[str] = set()
        self._may_have_asked: list[EndedCall] = []

    def read(self, line: int, row: Row) -> None:
        self._mode = row.get("permissionMode", self._mode)
        self.timeline.folder = self.timeline.folder or workdir_of(row)
        if not self.timeline.session and "isSidechain" in row:
            self._identify(row)
        if row.get("isSidechain") and not self.timeline.parent:
            return  # Old versions put a subagent's rows here. The call that waits for it has their time.

        at = parse_time(row.get("timestamp"))
        if not at:
            return
        self._latest = max(self._latest, at)
        if row.get("uuid"):  # A resumed or forked session copies its rows with these two.
            self.timeline.row_names[line] = f"{row['uuid']} {at}"
        elif row.get("sessionId"):
            self.timeline.row_names[line] = f"{row['sessionId']} {line} {at}"

        match row:
            case {"type": "assistant" | "user"}:
                self._read_message(self.clock, row, at, line)
            case {"type": "progress"}:
                self._read_progress(row, at, line)
            case {"type": "call-started"}:
                self._traces[row["toolUseId"]].started = at
            case {"compactMetadata": {"trigger": "auto"}}:
                self.clock.replied(at, line)

    def finish(self) -> Timeline:
        self._end_questions(self._latest)
        # Only by now is it known which commands show no progress, since that may be written after the result.
        for ended in self._may_have_asked:
            ran_at_most_s = ended.ran_at_most_s(self._versions_with_progress)
            if ran_at_most_s is not None:
                self.timeline.infer_prompt(ended.call, ran_at_most_s, refused=ended.refused)
        return self.timeline

    def _identify(self, row: Row) -> None:
        session = str(row.get("sessionId") or "unnamed")
        self.timeline.session = session
        if row["isSidechain"]:  # A subagent's rows carry its parent's id.
            self.timeline.parent = session
            self.timeline.session = f"{session}/{row.get('agentId')}"

    def _read_progress(self, row: Row, at: Timestamp, line: int) -> None:
        call_id = row["parentToolUseID"]
        match row["data"]:
            case {"type": "bash_progress", "elapsedTimeSeconds": int(elapsed_s)}:
                self._versions_with_progress.add(row["version"])
                traces = self._traces[call_id]
                traces.started = traces.started or at - elapsed_s
            case {"type": "mcp_progress", "status": "started"}:
                self._traces[call_id].started = at
            case {"type": "hook_progress", "hookEvent": "PostToolUse"}:
                traces = self._traces[call_id]
                traces.finished = traces.finished or at
            case {"type": "agent_progress", "message": dict(message)}:
                clock = self._subagents.setdefault(call_id, AgentClock(self.timeline, is_subagent=True))
                self._read_message(clock, message, parse_time(message.get("timestamp")) or at, line)

    def _read_message(self, clock: AgentClock, row: Row, at: Timestamp, line: int) -> None:
        message = row["message"]
        if row["type"] == "user":
            self._read_from_user(clock, row, at, line)
        elif message.get("model") == "<synthetic>" and not row.get("isApiErrorMessage"):
            clock.prompted(at, line)  # Claude Code closes an old turn with words of its own when it is resumed.
        else:
            clock.replied(at, line)
            for block in _blocks(message, "tool_use"):
                clock.called(block["id"], block["name"], block["input"], at, line)

    def _read_from_user(self, clock: AgentClock, row: Row, at: Timestamp, line: int) -> None:
        results = _blocks(row["message"], "tool_result")
        for block in results:
            ended = self._end_call(clock, row, block, at, line)
            # Results that share a row have the time of the slowest.
            if ended and len(results) == 1 and may_have_asked(ended, row, self._mode):
                self._may_have_asked.append(ended)
        if results:
            return

        if text_of(row["message"]["content"]).startswith("[Request interrupted"):
            clock.replied(at, line)
            return
        if clock is self.clock and not row.get("isMeta"):
            self._end_questions(at)
        clock.prompted(at, line)

    def _end_call(self, clock: AgentClock, row: Row, block: Fields, at: Timestamp, line: int) -> EndedCall | None:
        """Return the call, unless it is one whose time cannot hide a permission prompt."""
        call_id = block["tool_use_id"]
        details = row.get("toolUseResult")
        if not isinstance(details, dict):
            details = {}
        part = _part_of(clock.open.get(call_id), details)
        call = clock.returned(call_id, at, line, part)
        if not call or part == "subagents":
            return None
        if call.tool in QUESTION_TOOLS:
            self.timeline.waits.append(_wait_for_an_answer(call, at))
            return None

        traces = self._traces[call_id]
        if traces.started:
            call.ran_s = at - traces.started
        call.hit_its_limit = _went_to_the_background_at_its_limit(call, details)
        output = text_of(block.get("content", ""))
        version = str(row.get("version", ""))
        return EndedCall(call, traces, recorded_s(details, output), version, was_refused(row, output))

    def _end_questions(self, at: Timestamp) -> None:
        """A question that has no result stayed open until the person came back, or the transcript ended."""
        for call_id, call in list(self.clock.open.items()):
            if call.tool in QUESTION_TOOLS:
                del self.clock.open[call_id]
                self.timeline.waits.append(_wait_for_an_answer(call, at))


def _blocks(message: Fields, kind: str) -> list[Fields]:
    if isinstance(message["content"], str):
        return []
    return [block for block in message["content"] if block.get("type") == kind]


def _part_of(call: TimedCall | None, details: Fields) -> Part:
    match details:
        case {"task": {"task_type": "local_agent"}} | {"status": "forked"}:  # From `TaskOutput` and `Skill`.
            return "subagents"
    if call and call.tool in SUBAGENT_TOOLS:
        return "subagents"
    return "tools"


def _wait_for_an_answer(call: TimedCall, until: Timestamp) -> CallWait:
    return CallWait("answer", call, max(until - call.began, 0), need_of(call.tool, call.given).asked)


def _went_to_the_background_at_its_limit(call: TimedCall, details: Fields) -> bool:
    if "timedOutAfterMs" in details:
        return True
    if "backgroundTaskId" not in details or details.get("backgroundedByUser") or call.given.get("run_in_background"):
        return False
    # Older versions say the same when the person sends a command there.
    limit_s = float(call.given.get("timeout") or DEFAULT_LIMIT_MS) / 1000
    return (call.ran_s or call.elapsed_s) >= limit_s - LIMIT_SLACK_S
