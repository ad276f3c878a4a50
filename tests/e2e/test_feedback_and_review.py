import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.evaluation.corpus import find_cases
from benchmarks.evaluation.scoring import score


@pytest.mark.parametrize(("rating", "outcome"), [("--wrong", "false"), ("--useful", "caught")])
def test_a_rating_is_listed_exported_and_undone(machine, tmp_path, rating, outcome):
    running = machine.train("--purpose", "train in /home/ada/shop")
    running.tell("nan")
    name = re.search(r"reminder (\S+):", running.expect("turned nan"))[1]
    assert machine.call("feedback", name, rating, "--export", "cases").returncode == 0
    (case,) = find_cases(tmp_path / "cases", tmp_path)
    assert (score(case).outcome, case.label["purpose"]) == (outcome, "train in /home/user/shop")
    assert f"{name}  {rating[2:]}, by you" in machine.call("feedback").stdout
    assert re.search(r"nan_loss +1 +[01] +[01]", machine.call("status").stdout)
    machine.call("feedback", name, "--undo")
    assert machine.call("feedback", "--json").stdout == "[]\n"
    assert "no message with this id" in machine.call("feedback", "w-0.1", "--wrong").stderr
    assert machine.call("feedback", name).returncode == 2


def transcript(path, calls):
    """Of Claude Code. Each call is a command, how long it took, its output and whether it failed."""
    rows, at = [], datetime.now(UTC) - timedelta(days=1)
    for number, (command, seconds, output, failed) in enumerate(calls):
        call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": command}}
        reply = {"id": f"m{number}", "content": [call], "usage": {"input_tokens": 900, "output_tokens": 100}}
        rows.append({"type": "assistant", "timestamp": (at := at + timedelta(seconds=5)).isoformat(), "message": reply})
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": failed}
        at += timedelta(seconds=seconds)
        rows.append({"type": "user", "timestamp": at.isoformat(), "message": {"content": [result]}})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def test_review_finds_the_hosts_sessions_and_starts_no_monitor(machine):
    assert "Found no session" in machine.call("review").stdout
    folder = machine.folder / "claude/projects/shop"
    transcript(folder / "loop.jsonl", [("python job.py", 25, "Exit code 1\nKeyError: 'a'", True)] * 9)
    nans = "\n".join(f"step={step} loss=nan" for step in range(9))
    waits = [("npm run dev", 120, "Command timed out after 2m", True), ("python train.py", 600, nans, False)]
    transcript(folder / "waits.jsonl", [*waits, ("cargo build", 500, "Finished", False)])
    (folder / "broken.jsonl").write_text("not json\n")
    found = json.loads(machine.call("review", "--json").stdout)
    assert [(each["cause"], each["seconds"], each["tokens"]) for each in found["stretches"]] == [
        ("nan_loss", 600, 0),
        ("failure_streak", 240, 9000),
        ("never_returns", 120, 0),
    ]
    shown = machine.call("review").stdout
    assert "Where the time went in 2 sessions" in shown
    assert "1 loop: 4m00s and 9,000 tokens" in shown
    assert "1 file could not be read" in shown
    assert json.loads(machine.call("review", "--since", "1h", "--json").stdout)["stretches"] == []
    assert not machine.local.running()
