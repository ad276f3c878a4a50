import json
import re
from contextlib import suppress
from types import SimpleNamespace

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from runtend.cli.replay.session import replay_session
from runtend.cli.replay.transcripts import read_transcript
from runtend.detect.sessions.state import Session
from runtend.errors import RuntendError
from runtend.hosts.claude_code.session import ClaudeCodeSession
from runtend.hosts.codex.session import CodexSession
from runtend.hosts.sidecar.hook import Hook
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor
from tests.properties.strategies import cuts, mutations, split

SETTINGS, WHEN = Settings(), "2027-01-15T08:00:00Z"
TODOS = [{"content": "fix it", "status": "pending"}]


def text(words):
    return [{"type": "text", "text": words}]


def claude(kind, **fields):
    return {"type": kind, "timestamp": WHEN} | fields


def claude_call(tool, given, output="done", failed=False, **details):
    call = {"type": "tool_use", "id": "c", "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": "c", "content": output, "is_error": failed}
    yield claude("assistant", message={"id": "m", "content": [call]})
    yield claude("user", message={"content": [result]}, toolUseResult=details)


def codex(row_type, kind, **fields):
    return {"type": row_type, "timestamp": WHEN, "payload": {"type": kind} | fields}


def codex_call(tool, given, output="done"):
    yield codex("response_item", "function_call", call_id="c", name=tool, arguments=json.dumps(given))
    yield codex("response_item", "function_call_output", call_id="c", output=output)


def dsh(kind, **data):
    return {"type": kind, "time": 1_800_000_000_000, "data": data}


FORMS = {
    "claude-code": [
        claude("user", message={"content": "go"}, origin={"kind": "human"}),
        *claude_call("Bash", {"command": "make"}, "Exit code 2\nKeyError: 'a'", failed=True),
        *claude_call("Bash", {"command": "make"}, backgroundTaskId="b1", backgroundOutputPath="b1.out"),
        *claude_call("TodoWrite", {"todos": TODOS}),
        *claude_call("TaskUpdate", {"taskId": "1", "subject": "fix it", "status": "pending"}),
        claude("attachment", attachment={"type": "queued_command", "prompt": text("[runtend] notice w.1: a")}),
        claude("queue-operation", operation="enqueue", content="<task-notification>"),
        claude("assistant", message={"content": text("done"), "stop_reason": "end_turn"}),
    ],
    "codex": [
        codex("event_msg", "user_message", message="go"),
        *codex_call("shell", {"command": ["bash", "-lc", "make"]}, "Exit code: 2\nOutput:\nKeyError: 'a'"),
        *codex_call("exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n"),
        *codex_call("update_plan", {"plan": [{"step": "fix it", "status": "pending"}]}),
        codex("event_msg", "item_completed", item={"type": "CommandExecution", "id": "exec-1", "command": ["ls"]}),
        codex("event_msg", "item_completed", item={"type": "FileChange", "id": "exec-2", "changes": {"a.py": {}}}),
        codex("event_msg", "item_completed", item={"type": "AgentMessage", "content": text("done")}),
        codex("event_msg", "task_complete"),
    ],
    "dsh": [
        dsh("user/message", source={"kind": "user"}, content=text("go")),
        dsh("assistant/message", message={"content": text("I will")}),
        dsh("tool/call", callId="c", name="bash", arguments='{"command": "make"}'),
        dsh("tool/result", message={"toolCallId": "c", "content": text("[exit code: 2]")}, error={"code": "X"}),
        dsh("tool/ptc-dispatch", name="read", arguments={"path": "a.py"}, content=text("pass")),
        dsh("todo/write", todos=TODOS),
        dsh("turn/end", reason={"kind": "aborted"}),
    ],
    "neutral": [
        {"type": "user_message", "text": "go", "at": WHEN},
        {
            "type": "tool_result",
            "tool": "bash",
            "input": {"command": "make"},
            "exit_code": 2,
            "output": "a",
            "batch": 1,
        },
        {"type": "todo", "items": [{"text": "fix it", "status": "pending"}]},
        {"type": "missed", "count": 1},
        {"type": "turn_end", "cancelled": False},
    ],
}
# Rows that must come through whatever went before them.
LATER = {
    "claude-code": [*claude_call("TaskUpdate", {"taskId": "2"}), claude("user", message={"content": "the end"})],
    "codex": [*codex_call("update_plan", {"plan": []}), codex("event_msg", "user_message", message="the end")],
}
LATER_TYPES = ["tool_result", "todo", "user_message"]


class CodexWithNoUser(CodexSession):
    def attach(self, hook):
        self._subscribes = False
        return self._transcript


def lines(rows):
    return b"".join((row if isinstance(row, bytes) else json.dumps(row).encode()) + b"\n" for row in rows)


def damaged(rows):
    """The rows, with one of them mutated, cut short or swapped for noise."""

    def at(index):
        torn = st.integers(0, 60).map(lambda size: json.dumps(rows[index]).encode()[:size])
        mutated = mutations(rows[index])
        bad = st.sampled_from([*[mutated] * 6, torn, st.binary(max_size=9)]).flatmap(lambda kind: kind)
        return bad.map(lambda row: [*rows[:index], row, *rows[index + 1 :]])

    return st.one_of(*map(at, range(len(rows))))


DAMAGED = {form: damaged(rows) for form, rows in FORMS.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("transcripts")


def replay(path, content):
    """The number of events read, or the refusal."""
    path.write_bytes(content)
    session = Session("replay")
    try:
        list(replay_session(read_transcript(path), session, SETTINGS, Redactor()))
    except RuntendError as error:
        return str(error)
    return session.events


def follow(folder, form, chunks):
    """The events that a live session hands to the link, less those that the link would refuse."""
    heard, path = [], folder / "live.jsonl"
    bridge = SimpleNamespace(hear=heard.append)
    if form == "claude-code":
        session = ClaudeCodeSession(bridge, later=lambda work: None, mod_folder=folder / "pending")
    else:
        session = CodexWithNoUser(bridge, later=lambda work: None)
    session.open(Hook("SessionStart", "s", path, str(folder)), since=0)
    with path.open("wb", buffering=0) as file:
        for chunk in chunks:
            file.write(chunk)
            session.step()
    events = []
    for said in heard[1:]:
        with suppress(ValidationError):
            events.append(outgoing(said.event, "s", 0, Redactor()))
    return events


@pytest.mark.parametrize("form", FORMS)
def test_the_undamaged_rows_are_understood(folder, form):
    assert replay(folder / "a.jsonl", lines(FORMS[form])) >= 4


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=80)
@given(st.data())
def test_a_damaged_row_loses_none_after_it(folder, form, data):
    # The first row says which host's form it is.
    result = replay(folder / "a.jsonl", lines([FORMS[form][0], *data.draw(DAMAGED[form]), *FORMS[form]]))
    assert result > replay(folder / "a.jsonl", lines(FORMS[form]))


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.binary(max_size=3))
def test_a_damaged_archive_is_read_or_refused(folder, place, noise):
    before, after = split(b"".join(zstandard.compress(lines([row])) for row in FORMS["dsh"]), [place])
    result = replay(folder / "a.zstd", before + noise + after[1:])
    assert isinstance(result, int) or re.search(r"line \d|no event", result)


@pytest.mark.parametrize("depth", [*range(100, 900, 200), *range(900, 1000, 4), 5000])
def test_nesting_of_any_depth_is_read_or_named_by_its_line(folder, depth):
    row = b'{"type": "tool_result", "tool": "a", "input": {"a": %s}}' % (b"[" * depth + b"]" * depth)
    result = replay(folder / "a.jsonl", row)
    assert result == 1 or "line 1" in result


@pytest.mark.parametrize(
    "rows",
    [
        [*codex_call("shell", {}, "[" * 5000)],
        [codex("response_item", "function_call", call_id="c", name="a", arguments="[" * 5000), FORMS["codex"][2]],
        [dsh("tool/ptc-dispatch", name="a", arguments="[" * 5000, content=[])],
    ],
)
def test_a_tools_text_that_only_looks_like_json_is_text(folder, rows):
    assert replay(folder / "a.jsonl", lines(rows)) == 1


@pytest.mark.parametrize("form", LATER)
@settings(max_examples=80)
@given(st.data(), cuts)
def test_a_damaged_live_row_loses_none_after_it(folder, form, data, cuts):
    events = follow(folder, form, split(lines([*data.draw(DAMAGED[form]), *LATER[form]]), cuts))
    assert [event.type for event in events[-3:]] == LATER_TYPES
    assert events[-1].text == "the end"


@pytest.mark.parametrize(
    ("rows", "types"),
    [
        ([claude("user", message=None)], ["missed"]),
        ([b"[" * 5000], []),
        ([claude("user", timestamp="0001-01-01T00:00:00")], []),
        ([*claude_call("TaskUpdate", {"taskId": "1", "status": None})], ["tool_result", "todo"]),
    ],
    ids=["no message", "nesting", "year 1", "no status"],
)
def test_the_same_step_reads_on_past_a_bad_row(folder, rows, types):
    events = follow(folder, "claude-code", [lines([*rows, *LATER["claude-code"]])])
    assert [event.type for event in events] == types + LATER_TYPES
