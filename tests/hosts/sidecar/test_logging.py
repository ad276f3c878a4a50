"""The sidecar outlives a host that it does not understand, and its log says where it went wrong."""

import io
import json
from types import SimpleNamespace
from unittest.mock import Mock

from runtend.hosts.claude_code.session import ClaudeCodeSession
from runtend.hosts.sidecar.hook import Hook
from runtend.hosts.sidecar.server import INTERNAL_ERROR, McpServer
from tests.support.waiting import eventually


def test_a_bad_row_is_logged_by_its_place_in_the_code_and_without_its_words(tmp_path, caplog):
    row = {"type": "user", "timestamp": "2027-01-01T00:00:00Z", "message": {"private": "my own words"}}
    transcript = tmp_path / "session.jsonl"
    transcript.write_text(f"{json.dumps(row)}\n")
    session = ClaudeCodeSession(SimpleNamespace(hear=lambda said: None), later=lambda work: None, mod_folder=tmp_path)
    session.open(Hook("UserPromptSubmit", "session", transcript, str(tmp_path)), since=0)

    session.step()
    assert "KeyError" in caplog.text
    assert "transcript.py" in caplog.text
    assert "my own words" not in caplog.text


def test_a_request_that_fails_is_answered_and_logged(caplog):
    hook_without_fields = {"id": 1, "method": "tools/call", "params": {"name": "hook"}}
    answers = io.BytesIO()
    McpServer(Mock(), "", may_stop=False).serve(io.BytesIO(json.dumps(hook_without_fields).encode()), answers)

    assert json.loads(eventually(answers.getvalue))["error"]["code"] == INTERNAL_ERROR
    assert "Traceback" in caplog.text
