import io
import json

import pytest
import zstandard
from typer.testing import CliRunner

from runtend.cli.app import make_app
from runtend.cli.replay import transcripts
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


def replay(path, content):
    path.write_bytes(content)
    return CliRunner().invoke(make_app(), ["replay", "session", str(path), "--json"], catch_exceptions=False)


def steers(path, content):
    done = replay(path, content)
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
        (b'{"type": "tool_res', "line 2: it is not valid JSON"),
        (b'{"type": "tool_result"}', "line 2: tool: Field required"),
        (b'{"type": "turn_end", "at": "yesterday"}', "line 2: a field has the wrong form"),
    ],
)
def test_a_broken_line_is_skipped_and_named(tmp_path, broken, words):
    first, *rest = lines(NEUTRAL)
    done = replay(tmp_path / "a.jsonl", b"".join([first, broken, b"\n", *rest]))
    assert json.loads(done.stdout)["event"] == 5
    assert words in done.stderr


def test_an_open_file_is_read_past_a_torn_first_line_and_one_that_is_too_long(monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_LINE_MB", 1)
    content = b"".join([b'ge": 1}\n', b"x" * (3 << 20), b"\n", *lines(dsh_rows(nested=False))])
    file, skipped = io.BufferedReader(io.BytesIO(content)), []
    rows = list(transcripts.read_transcript(file, lambda line, reason: skipped.append(line)))
    assert [row.line for row in rows if row.event.type == "tool_result"] == [5, 8, 11]
    assert (skipped, file.closed) == ([1, 2], False)


def test_a_file_that_is_no_transcript_is_refused_once(tmp_path, capsys):
    (path := tmp_path / "train.log").write_text("step 1\nstep 2\n")
    with pytest.raises(RuntendError, match=r"no event .*line 1: it is not valid JSON"):
        list(transcripts.read_transcript(path))
    assert capsys.readouterr().err == ""


def claude_code_rows():
    yield {"type": "queue-operation", "operation": "enqueue", "sessionId": "s", "content": "go"}
    for number in range(3):
        call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": f"python run.py {number}"}}
        result = {"type": "tool_result", "tool_use_id": f"c{number}", "is_error": True}
        yield {"type": "assistant", "message": {"id": f"m{number}", "content": [call]}}
        yield {"type": "user", "message": {"content": [result | {"content": "Exit code 1\nKeyError: 'a'"}]}}
        # If these counted as the user's, they would reset the streak.
        said = ["[runtend] reminder w-1.1: the disk is full", "<task-notification>done</task-notification>", ""]
        yield {"type": "user", "message": {"content": said[number]}}


def codex_rows(output):
    yield {"type": "session_meta", "payload": {"id": "s"}}
    for number in range(3):
        call = {"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", f"python run.py {number}"]})}
        yield {"type": "response_item", "payload": {"type": "function_call", "call_id": "c"} | call}
        yield {"type": "response_item", "payload": {"type": "function_call_output", "call_id": "c", "output": output}}
        yield {"type": "event_msg", "payload": {"type": "user_message", "message": "[runtend] A message follows."}}


@pytest.mark.parametrize(
    "rows",
    [
        claude_code_rows(),
        codex_rows("Wall time: 0.1 seconds\nProcess exited with code 1\nOutput:\nKeyError: 'a'"),
        codex_rows(json.dumps({"output": "KeyError: 'a'", "metadata": {"exit_code": 1}})),
    ],
    ids=["claude-code", "codex", "older-codex"],
)
def test_a_terminal_hosts_transcript_is_recognised(tmp_path, rows):
    assert steers(tmp_path / "session.jsonl", b"".join(lines(rows))) == [("steer", 8)]


def claude_code_turn(text):
    yield {"type": "user", "isMeta": True, "sessionId": "s", "message": {"content": "Stop hook feedback: go on"}}
    for block in ({"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}):
        yield {"type": "assistant", "message": {"id": "m", "content": [block], "stop_reason": "end_turn"}}
    yield {"type": "system", "subtype": "stop_hook_summary"}


def codex_turn(text):
    said = [{"type": "agent_message", "message": text}] if text else []
    for payload in ({"type": "task_started"}, *said, {"type": "task_complete"}):
        yield {"type": "event_msg", "payload": payload}


def dsh_turn(text):
    yield {"type": "user/message", "data": {"source": {"kind": "goal"}, "content": []}}
    yield {"type": "assistant/message", "data": {"message": {"content": [{"type": "text", "text": text}]}}}
    yield {"type": "turn/end", "data": {}}


@pytest.mark.parametrize("turn", [claude_code_turn, codex_turn, dsh_turn])
@pytest.mark.parametrize(
    ("texts", "causes"), [([""] * 6, ["empty_turns"]), (["I am blocked."] * 6, ["repeated_words"]), ("abcdef", [])]
)
def test_each_hosts_turns_show_what_was_said_in_them(tmp_path, turn, texts, causes):
    done = replay(tmp_path / "a.jsonl", b"".join(lines(row for text in texts for row in turn(text))))
    assert [json.loads(line)["cause"] for line in done.stdout.splitlines()] == causes


def test_codex_types_commands_into_a_pager(tmp_path):
    rows = []
    for tool, given in [
        ("exec_command", {"cmd": "git log"}),
        *(("write_stdin", {"chars": f"ls {n}\n"}) for n in "abc"),
    ]:
        output = f"Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\ncommit {len(rows)}\n:"
        rows.append({"type": "function_call", "call_id": "c", "name": tool, "arguments": json.dumps(given)})
        rows.append({"type": "function_call_output", "call_id": "c", "output": output})
    done = replay(tmp_path / "a.jsonl", b"".join(lines({"type": "response_item", "payload": row} for row in rows)))
    assert json.loads(done.stdout)["cause"] == "held_terminal"
