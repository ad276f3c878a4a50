"""Whether a Claude Code session is working or idle, from its transcript."""

import json
import time
from types import SimpleNamespace

import pytest

from runtend.hosts.claude_code.session import ClaudeCodeSession
from runtend.hosts.claude_code.status_file import HostStatus
from runtend.hosts.claude_code.transcript import ClaudeTranscript
from runtend.hosts.sidecar.hook import Hook
from runtend.link.sessions.raw_events import RawEvent, RawNeeds, RawTurnEnd, RawUserMessage
from runtend.link.sessions.session_events import outgoing
from runtend.text.secrets import Redactor

# As Claude Code 2.1.358 wrote it, 15 ms before the result of the call that was running.
HALTED = {
    "type": "system",
    "subtype": "informational",
    "content": "runtend: [runtend] ended this turn, as supervisor.halt asks",
}
INTERRUPTED = {"type": "user", "message": {"content": "[Request interrupted by user]"}}


def call(name):
    block = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": "cat nothing.txt"}}
    return {"type": "assistant", "message": {"id": name, "content": [block]}}


def result(name):
    output = "Exit code 1\ncat: nothing.txt: No such file or directory"
    block = {"type": "tool_result", "tool_use_id": name, "content": output, "is_error": True}
    return {"type": "user", "message": {"content": [block]}}


def state_after(monitor, rows):
    session = monitor.session()
    transcript = ClaudeTranscript()
    for row in rows:
        for event in transcript.translate(row):
            if isinstance(event, RawEvent):
                session.send(outgoing(event, session.id, monitor.now, Redactor(list, {})))
    return session.status()["supervision"]["state"]


@pytest.mark.parametrize("end", [HALTED, INTERRUPTED], ids=["halted", "interrupted"])
def test_a_result_that_comes_after_its_turn_was_cancelled_leaves_the_session_idle(monitor, end):
    assert state_after(monitor, [call("a"), end, result("a")]) == "idle"


def test_a_call_of_the_next_turn_is_work_again(monitor):
    assert state_after(monitor, [call("a"), HALTED, result("a"), call("b"), result("b")]) == "working"


def session_after(folder, rows, agent=""):
    transcript = folder / "transcript.jsonl"
    transcript.write_text("".join(json.dumps(row | {"timestamp": "2027-01-01T05:08:56Z"}) + "\n" for row in rows))
    session = ClaudeCodeSession(SimpleNamespace(hear=lambda said: None), later=lambda work: None, mod_folder=folder)
    session.open(Hook("PostToolUse", "main", transcript, str(folder), agent), since=0)
    session.step()
    return session


def test_a_subagent_whose_turn_was_cancelled_counts_as_finished_despite_a_late_result(tmp_path):
    assert session_after(tmp_path, [call("a"), INTERRUPTED, result("a")], "child").idle_since is not None


def test_a_dialog_that_the_agent_has_worked_on_beneath_holds_up_nothing(tmp_path):
    session = session_after(tmp_path, [call("a"), result("a")])
    assert session.may_be_held_up(HostStatus(waiting_for="dialog open", since=time.time()))
    assert not session.may_be_held_up(HostStatus(waiting_for="dialog open", since=time.time() - 60))


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        (
            "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
            "<command-args>the <b> tags</command-args>",
            "/review the <b> tags",
        ),
        ("<command-name>/login</command-name>\n  <command-args></command-args>", "/login"),
        ("What is <command-name>/x</command-name>?", "What is <command-name>/x</command-name>?"),
    ],
)
def test_a_slash_command_is_read_as_it_was_typed(stored, typed):
    row = {"type": "user", "message": {"content": stored}}
    assert ClaudeTranscript().translate(row) == [RawUserMessage(text=typed)]


def test_only_the_error_that_ends_the_retries_is_a_failed_turn():
    retry = {"type": "system", "subtype": "api_error", "retryAttempt": 1, "maxRetries": 10}
    words = {"model": "<synthetic>", "content": [{"type": "text", "text": "API Error: 400 Error response"}]}
    error = {"type": "assistant", "isApiErrorMessage": True, "message": words}
    transcript = ClaudeTranscript()
    assert transcript.translate(retry) == []
    assert transcript.translate(error) == [
        RawNeeds(needs="failed", asked="API Error: 400 Error response"),
        RawTurnEnd(),
    ]
    assert transcript.translate({"type": "system", "subtype": "turn_duration"}) == []
