import json

import pytest

from runtend.hosts.codex.transcript import CodexTranscript
from runtend.link.sessions.raw_events import RawNeeds, RawTurnEnd


def result_of(transcript, tool, given, output=""):
    call = {"type": "function_call", "call_id": "c", "name": tool, "arguments": given}
    transcript.translate({"type": "response_item", "payload": call})
    answer = {"type": "function_call_output", "call_id": "c", "output": output}
    return transcript.translate({"type": "response_item", "payload": answer})[-1]


def test_a_poll_and_a_patch_say_which_places_they_touch():
    transcript = CodexTranscript()
    running = "Process running with session ID 7\nOutput:\n"
    result_of(transcript, "exec_command", '{"cmd": "train", "workdir": "/secret"}', running)
    assert result_of(transcript, "write_stdin", '{"session_id": 7}').places == ["/secret"]

    patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Update File: /secret/b"
    assert result_of(transcript, "apply_patch", patch).places == ["a", "/secret/b"]


def test_an_older_versions_result_is_taken_out_of_its_json():
    said = json.dumps({"output": "No rule to make target", "metadata": {"exit_code": 2}})
    result = result_of(CodexTranscript(), "shell", '{"command": "make"}', said)
    assert (result.output, result.exit_code, result.ok) == ("No rule to make target", 2, False)


@pytest.mark.parametrize("output", ["building", ["a", "b"], None])
def test_a_tools_own_json_stays_whole_though_it_has_an_output(output):
    said = json.dumps({"output": output, "steps_done": 3})
    assert result_of(CodexTranscript(), "build_status", "{}", said).output == said


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("exceeded retry limit, last status: 429\n Too Many", "exceeded retry limit, last status: 429 Too Many"),
        ('{"error": {"message": "No such model.", "type": "invalid_request_error"}}', "No such model."),
        ("status 403: <html><style>p {}</style><p>Blocked</p></html>", "status 403: Blocked"),
    ],
)
def test_a_turn_that_ends_with_an_error_has_failed(message, asked):
    ended = {"type": "task_complete", "last_agent_message": None, "error": {"message": message}}
    events = CodexTranscript().translate({"type": "event_msg", "payload": ended})
    assert events == [RawNeeds(needs="failed", asked=asked), RawTurnEnd()]
