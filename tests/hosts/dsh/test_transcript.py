"""Rows that the real DSH writes too rarely to be provoked in `test_events.py`."""

import json

import pytest

from runtend.hosts.dsh.transcript import DshTranscript
from runtend.link.sessions.session_events import outgoing
from runtend.text.secrets import Redactor

USUAL_SHELL = {"cwd": "/work"}


def result_row(text, *, failed=False, **more):
    message = {"toolCallId": "c", "isError": failed, "content": [{"type": "text", "text": text}]}
    return {"type": "tool/result", "data": {"message": message, **more}}


def translated(row, tool="bash"):
    call = {"callId": "c", "name": tool, "arguments": json.dumps({"command": "make"})}
    transcript = DshTranscript()
    transcript.translate({"type": "tool/call", "data": call})
    return transcript.translate(row)


@pytest.mark.parametrize(
    ("ending", "exit_code"),
    [
        ("[timed out after 500ms]", None),
        ("[timed out after 500ms]\n[killed by signal: SIGTERM]", None),
        ("[timed out after 500ms]\n[exit code: null]", None),
        ("[timed out after 500ms]\n[exit code: 143]", 143),
    ],
)
def test_a_command_that_timed_out_has_failed(ending, exit_code):
    (result,) = translated(result_row(f"building\n{ending}", meta=USUAL_SHELL))
    assert (result.ok, result.exit_code) == (False, exit_code)


def test_a_command_that_waits_for_input_in_the_persistent_shell_has_no_exit_code():
    (result,) = translated(result_row("Continue? [y/N]"))
    assert (result.ok, result.exit_code) == (True, None)


def test_only_a_shell_has_an_exit_code():
    (result,) = translated(result_row("its log ends with\n[exit code: 1]"), tool="web_fetch")
    assert (result.ok, result.exit_code) == (True, None)


def test_a_call_that_a_cancel_kept_from_starting_is_not_the_agents_failure():
    (result,) = translated(result_row("Error: aborted", failed=True, error={"code": "ABORTED_BEFORE_DISPATCH"}))
    assert result.cancelled


def test_a_pruned_result_is_no_new_step():
    pruned = result_row("[exit code: 1]") | {"surfaceOp": {"op": "replace", "startSeq": 7, "endSeq": 7}}
    assert translated(pruned) == []


@pytest.mark.parametrize("printed", ["[exit code: 1]\n", "[Command finished with exit code 1]"])
def test_a_command_that_prints_such_lines_itself_has_succeeded(printed):
    (result,) = translated(result_row(printed, meta=USUAL_SHELL))
    assert (result.ok, result.exit_code) == (True, 0)


def test_half_of_a_character_does_not_cost_the_event():
    """A JavaScript string that was cut may end in a lone surrogate."""
    (result,) = translated(result_row("done \ud83d", meta=USUAL_SHELL))
    assert outgoing(result, "s1", 1, Redactor()).model_dump_json()


def test_a_turn_that_ends_in_an_error_needs_its_person():
    reason = {"kind": "error", "error": {"message": "scripted failure", "code": "INVALID_REQUEST", "status": 400}}
    failed, ended = translated({"type": "turn/end", "data": {"turn": 1, "reason": reason}})
    assert (failed.needs, failed.asked, ended.type) == ("failed", "scripted failure", "turn_end")


@pytest.mark.parametrize("kind", ["completed", "max-tokens", "aborted"])
def test_another_end_of_a_turn_is_no_failure(kind):
    (ended,) = translated({"type": "turn/end", "data": {"turn": 1, "reason": {"kind": kind}}})
    assert ended.type == "turn_end"
