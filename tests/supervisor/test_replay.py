import json

import pytest
import zstandard
from typer.testing import CliRunner

from runtend.cli import app
from runtend.errors import RuntendError

FAILURE = {"type": "tool_result", "tool": "bash", "ok": False, "exit_code": 1, "output": "KeyError: 'name'"}
NEUTRAL = [{"type": "user_message", "text": "go"}, {"type": "new_kind"}]
NEUTRAL += [FAILURE | {"input": {"command": f"python run.py {number}"}} for number in range(3)]


def dsh_rows(nested):
    yield {"type": "session", "version": 0 if nested else 4, "id": "s"}
    for number in range(3):
        result = {"toolCallId": f"c{number}", "content": [{"type": "text", "text": "KeyError: 'a'\n[exit code: 1]"}]}
        arguments = json.dumps({"command": f"python run.py {number}"})
        yield {"type": "assistant/message", "data": {"message": {"content": []}}}
        yield {"type": "tool/call", "data": {"callId": f"c{number}", "name": "bash", "arguments": arguments}}
        yield {"type": "tool/result", "data": {"message": {"content": [result]} if nested else result}}


def lines(rows):
    return [f"{json.dumps(row)}\n".encode() for row in rows]


def steers(path, content):
    path.write_bytes(content)
    done = CliRunner().invoke(app, ["replay", "session", str(path), "--json"], catch_exceptions=False)
    return [(row["kind"], row["event"]) for row in map(json.loads, done.stdout.splitlines())]


def test_neutral_events_however_they_were_saved(tmp_path):
    clean = b"".join(lines(NEUTRAL))
    assert steers(tmp_path / "a.jsonl", clean) == [("steer", 4)]
    assert steers(tmp_path / "b.jsonl", b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n") + b"\r\n") == [("steer", 4)]


@pytest.mark.parametrize("nested", [False, True])
def test_dshs_logs_old_and_new_plain_and_in_many_frames(tmp_path, nested):
    rows = lines(dsh_rows(nested))
    assert steers(tmp_path / "session.jsonl", b"".join(rows)) == [("steer", 9)]
    assert steers(tmp_path / "session.jsonl.zstd", b"".join(map(zstandard.compress, rows))) == [("steer", 9)]


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        (b'{"type": "tool_res', "line 2 is not valid JSON"),
        (b'{"type": "tool_result"}', "line 2: tool: Field required"),
        (b'{"type": "turn_end", "at": "yesterday"}', "line 2: a field has the wrong form"),
    ],
)
def test_a_broken_line_is_named(tmp_path, broken, words):
    with pytest.raises(RuntendError, match=words):
        steers(tmp_path / "a.jsonl", lines(NEUTRAL)[0] + broken)
