"""Reads where the time went in a Codex session.

An approval leaves no row. But a command's result says for how long it ran, and that begins after the approval.
"""

import json
import re
from typing import Any

from runtend.hosts.codex.questions import ASKING_TOOL
from runtend.hosts.transcripts.asking import questions_as_text
from runtend.hosts.transcripts.reader import Row
from runtend.hosts.transcripts.timekeeper import Timekeeper
from runtend.hosts.transcripts.timeline import CallWait, Part, TimedCall
from runtend.hosts.transcripts.times import parse_time
from runtend.protocol.events import Seconds, Timestamp

SUBAGENT_TOOLS = ("spawn_agent", "wait_agent")
COMMAND_TOOLS = ("exec_command", "shell_command", "shell")
LONGEST_YIELD_S = 30  # `exec_command` returns by then, and leaves the command running.
COPYING_PAUSE_S = 0.5
HEADER_CHARS = 300

_WALL_TIME = re.compile(r"Wall time: (\d+(?:\.\d+)?) seconds")
_OLD_DURATION = re.compile(r'"duration_seconds": ?(\d+(?:\.\d+)?)\}\}$')
_RUNNING = re.compile(r"Process running with session ID (\d+)")
_REFUSED = re.compile(r"(?:exec_command failed.*|exec command |patch )rejected by user(?! approval)")

Fields = dict[str, Any]


class CodexTimekeeper(Timekeeper):
    def __init__(self) -> None:
        super().__init__()
        self._asks_the_person = True
        self._copied_at: Timestamp | None = None  # The time of the latest row, while rows are being copied.
        self._jobs: dict[str, TimedCall] = {}  # The calls whose commands run on, by the id that polls them.

    def read(self, line: int, row: Row) -> None:
        payload = row.get("payload") or {}
        at = parse_time(row.get("timestamp"))
        if row.get("type") == "session_meta":
            self._read_header(payload, at)
        if not at:
            return
        self._note_if_copied(at, line)
        if self.timeline.session:
            self.timeline.row_names[line] = f"{self.timeline.session} {line} {at}"

        match row.get("type"):
            case "turn_context":
                # A model may review the requests in the person's place.
                reviewer = payload.get("approvals_reviewer", "user")
                self._asks_the_person = payload.get("approval_policy") != "never" and reviewer == "user"
            case "response_item":
                self._read_item(payload, at, line)
            case "event_msg":
                self._read_event(payload, at, line)
            case "compacted":
                self.clock.replied(at, line)

    def _note_if_copied(self, at: Timestamp, line: int) -> None:
        """A fork copies its source's rows all at once, under new times."""
        if self._copied_at and at - self._copied_at < COPYING_PAUSE_S:
            self.timeline.copied_lines.add(line)
            self._copied_at = at
        else:
            self._copied_at = None

    def _read_header(self, header: Fields, at: Timestamp | None) -> None:
        if self.timeline.session:
            if header.get("id") != self.timeline.session:  # It is that of the session which this one was forked from.
                self._copied_at = at
            return

        self.timeline.session = str(header.get("id") or "")
        self.timeline.folder = str(header.get("cwd") or "")
        match header:
            case {"source": {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}}:
                self.timeline.parent = parent
            case {"source": {"subagent": _}, "parent_thread_id": str(parent)}:
                self.timeline.parent = parent

    def _read_item(self, item: Fields, at: Timestamp, line: int) -> None:
        match item:
            case {"type": "function_call" | "custom_tool_call"}:
                self.clock.called(item["call_id"], item["name"], _arguments(item), at, line)
            case {"type": "function_call_output" | "custom_tool_call_output"}:
                self._end_call(item, at, line)
            case {"type": "reasoning" | "web_search_call"} | {"role": "assistant"}:
                self.clock.replied(at, line)
            case {"role": "user"}:
                self.clock.prompted(at, line)

    def _read_event(self, event: Fields, at: Timestamp, line: int) -> None:
        match event:
            case {"type": "task_started" | "user_message"}:
                self.clock.prompted(at, line)
            case {"type": "agent_message" | "task_complete" | "turn_aborted"}:
                self.clock.replied(at, line)
            case {"item": {"type": "CommandExecution", "id": str(name), "duration": {"secs": int(ran_s)}}}:
                if name.startswith("exec-"):  # A script ran it, so it has no call of its own.
                    self._note_scripts_command(ran_s, at, line)

    def _note_scripts_command(self, ran_s: Seconds, at: Timestamp, line: int) -> None:
        call = TimedCall("exec_command", {}, line, began=at - ran_s, ended=at, result_line=line, ran_s=ran_s)
        self.timeline.calls.append(call)

    def _end_call(self, item: Fields, at: Timestamp, line: int) -> None:
        call = self.clock.returned(item["call_id"], at, line, _part_of(self.clock.open.get(item["call_id"])))
        if not call:
            return

        if call.tool == ASKING_TOOL:  # The reader reports it only in the mode in which Codex usually waits.
            asked = questions_as_text(call.given.get("questions"))
            self.timeline.waits.append(CallWait("answer", call, call.elapsed_s, asked))
            return

        said = str(item["output"])
        self._follow_job(call, said)
        refused = bool(_REFUSED.match(said))
        ran_at_most_s = _ran_at_most_s(call, said, refused)
        if self._asks_the_person and ran_at_most_s is not None:
            self.timeline.infer_prompt(call, ran_at_most_s, refused=refused)

    def _follow_job(self, call: TimedCall, said: str) -> None:
        """Note for how long a command ran, which may be until a later call has polled it."""
        if call.tool in COMMAND_TOOLS:
            call.ran_s = _recorded_s(said)
            running = _RUNNING.search(said, 0, HEADER_CHARS)
            if running:
                self._jobs[running[1]] = call
        elif call.tool == "write_stdin":
            job = self._jobs.get(str(call.given.get("session_id")))
            if job:
                job.ran_s = (job.ran_s or 0) + (_recorded_s(said) or 0)


def _arguments(item: Fields) -> Fields:
    given = item.get("arguments") or item.get("input") or ""
    try:
        return dict(json.loads(given))
    except (ValueError, TypeError, RecursionError):  # A patch or a script is not JSON.
        return {"input": given}


def _part_of(call: TimedCall | None) -> Part:
    if not call:
        return "tools"
    waits_for_agents = call.tool == "wait" and "ids" in call.given  # With no ids, it waits for a script.
    if waits_for_agents or call.tool in SUBAGENT_TOOLS:
        return "subagents"
    return "tools"


def _recorded_s(said: str) -> Seconds | None:
    found = _WALL_TIME.search(said, 0, HEADER_CHARS) or _OLD_DURATION.search(said[-HEADER_CHARS:])
    if not found:
        return None
    return float(found[1])


def _ran_at_most_s(call: TimedCall, said: str, refused: bool) -> Seconds | None:
    """Return for how much of its time the call can have been running, or None if that may be all of it."""
    if refused or call.tool in ("apply_patch", "request_permissions"):
        return 0
    # Then the result gives the whole time since the call was made.
    if call.tool == "exec_command" and "aborted by user" in said[:HEADER_CHARS]:
        return max(LONGEST_YIELD_S, float(call.given.get("yield_time_ms") or 0) / 1000)
    return call.ran_s
