import os
import subprocess
import time
from types import SimpleNamespace

import pytest

from runtend.hosts.claude_code import foreground
from runtend.hosts.claude_code.tool_results import BackgroundJob
from runtend.hosts.claude_code.transcript import ClaudeTranscript

PATH = "/tmp/my temp/claude-501/-shop/9156863b/tasks/b0sa17udz.output"
# In the words of Claude Code 2.1.287.
STARTED = f"Command running in background with ID: b0sa17udz. Output is being written to: {PATH}. You will be notified."
MOVED = f"Command was manually backgrounded by user with ID: b0sa17udz. Output is being written to: {PATH}."


def paths(said, **details):
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": said}
    row = {"type": "user", "message": {"content": [result]}, "toolUseResult": details}
    return [event.path for event in ClaudeTranscript().translate(row) if isinstance(event, BackgroundJob)]


@pytest.mark.parametrize("said", [STARTED, MOVED, f"Output is being written to: /home/b0sa17udz.output\n{MOVED}"])
def test_an_older_version_names_a_jobs_file_in_its_words_to_the_model(said):
    assert paths(said, backgroundTaskId="b0sa17udz") == [PATH]


def test_a_reported_path_outranks_the_words():
    assert paths(STARTED, backgroundTaskId="b0sa17udz", backgroundOutputPath="/tmp/job") == ["/tmp/job"]


def test_a_command_that_only_prints_those_words_is_no_job():
    assert paths(STARTED, stdout=STARTED) == []


@pytest.mark.parametrize(("made_after_s", "jobs"), [(0, ["b1"]), (30, [])])
def test_a_command_is_found_however_late_its_call_is_read_unless_it_is_older(tmp_path, monkeypatch, made_after_s, jobs):
    began = time.time()
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "read line"}}
    transcript = ClaudeTranscript()
    transcript.translate({"type": "assistant", "timestamp": began + made_after_s, "message": {"content": [call]}})

    monkeypatch.setattr(os, "getppid", os.getpid)
    monkeypatch.setattr(foreground, "LOOK_EVERY_S", 0)
    monkeypatch.setattr(foreground, "time", SimpleNamespace(time=lambda: began + 60))
    with (
        (tmp_path / "b1.output").open("w") as output,
        subprocess.Popen(["sh", "-c", "eval 'read line'"], stdin=subprocess.PIPE, stdout=output),
    ):
        assert [job.job for job in foreground.Foreground().find(transcript.calls)] == jobs
