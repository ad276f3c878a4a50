import gzip
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from runtend.cli.app import make_app
from runtend.cli.replay.timestamps import LogClock
from runtend.errors import RuntendError, UsageError


def replay(tmp_path, data, *options):
    (tmp_path / "job.log").write_bytes(data)
    result = CliRunner().invoke(make_app(), ["replay", "log", str(tmp_path / "job.log"), *options])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_json_gives_each_message_with_the_bytes_read_by_then(tmp_path):
    before = "损失 ok\r\n10%\rOSError: [Errno 28] No space left on device\n".encode()
    (message,) = map(json.loads, replay(tmp_path, before + b"more\n", "--json").splitlines())
    assert (message["kind"], message["offset"]) == ("reminder", len(before))
    assert "No space left" in message["evidence"][-1]


def test_the_job_stays_alive_and_silent_after_the_last_byte(tmp_path):
    assert "Proceed (Y/n)?" in replay(tmp_path, b"Proceed (Y/n)? ")
    assert "no output for" in replay(tmp_path, b"working\n", "--quiet-for", "1m")


def test_a_healthy_or_empty_log_prints_nothing(tmp_path):
    assert replay(tmp_path, b"loss=1\nloss=0.5\n", "--json") == replay(tmp_path, b"", "--json") == ""


SAVED = {
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "both": lambda text: gzip.compress(text.encode("utf-16")),
}
LOG = "上下不一\n" * 20 + "".join(f"step={step} loss={0.5 if step < 9 else 'nan'}\n" for step in range(15))
SESSION = '{"type": "tool_result", "tool": "bash", "input": {"command": "make"}, "ok": false, "output": "no"}\n' * 8


@pytest.mark.parametrize("saved", SAVED)
def test_a_log_gives_the_same_message_at_the_same_time_however_it_was_saved(tmp_path, saved):
    clean, other = (replay(tmp_path, data).partition("Sent after")[0] for data in (LOG.encode(), SAVED[saved](LOG)))
    assert "turned nan" in clean
    assert other == clean


@pytest.mark.parametrize("saved", SAVED)
def test_a_transcript_gives_the_same_steers_however_it_was_saved(tmp_path, saved):
    def steers(data):
        (tmp_path / "a.jsonl").write_bytes(data)
        return CliRunner().invoke(make_app(), ["replay", "session", str(tmp_path / "a.jsonl"), "--json"]).stdout

    assert steers(SAVED[saved](SESSION)) == steers(SESSION.encode()) != ""


@pytest.mark.parametrize(("kind", "text"), [("log", LOG), ("session", SESSION)], ids=["log", "session"])
def test_a_packed_file_that_is_cut_short_says_so(tmp_path, kind, text):
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode())[:-12])
    with pytest.raises(RuntendError, match=r"a\.gz: after .* cut short"):
        CliRunner().invoke(make_app(), ["replay", kind, str(tmp_path / "a.gz")], catch_exceptions=False)


def invoke(*arguments, **options):
    return CliRunner().invoke(make_app(), ["replay", *map(str, arguments)], **options)


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(("kind", "text"), [("log", LOG), ("session", SESSION)], ids=["log", "session"])
def test_each_file_is_replayed_afresh_and_named_and_a_bad_one_stops_no_other(tmp_path, kind, text):
    good, cut, missing = tmp_path / "good", tmp_path / "cut.gz", tmp_path / "missing"
    good.write_bytes(text.encode())
    cut.write_bytes(gzip.compress(text.encode())[:20])
    alone = rows(invoke(kind, good, "--json"))

    result = invoke(kind, missing, cut, good, tmp_path, "-", "--json", input=gzip.compress(text.encode()))
    assert alone[0]["file"] == str(good)
    assert [row["file"] for row in rows(result)] == [str(good)] * len(alone) + ["-"] * len(alone)
    assert [row["summary"] for row in rows(result)] == [row["summary"] for row in alone] * 2
    assert f"{missing}: No such file" in result.stderr
    assert f"{cut}: after " in result.stderr
    assert (type(result.exception), str(result.exception)) == (UsageError, "3 of 5 files could not be read")


def test_text_about_several_files_says_which_is_meant(tmp_path):
    (tmp_path / "bad.log").write_bytes(LOG.encode())
    result = invoke("log", tmp_path / "bad.log", "-", input="fine\n")
    assert f"{tmp_path / 'bad.log'}: Sent after byte" in result.stdout
    assert result.stderr == "runtend: standard input: no problem seen\n"


def test_a_broken_line_of_a_transcript_is_skipped_and_said():
    result = invoke("session", "-", "--json", input='{"type": "tool_res\n' + SESSION)
    assert (result.exit_code, rows(result)[0]["kind"]) == (0, "steer")
    assert "standard input: skipped line 1" in result.stderr


CRASH = b'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nValueError: no\n'


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ([], True),
        (["--exit", "1"], False),
        (["--service"], False),
        (["--command", "uvicorn app:app"], False),
        (["--command", "uvicorn app:app", "--no-service"], True),
        (["--command", "pytest -k 'uvicorn and slow'"], True),
    ],
)
def test_a_crash_is_told_unless_the_exit_status_shows_it_or_a_service_outlives_it(tmp_path, options, told):
    assert ("ValueError" in replay(tmp_path, CRASH, *options)) == told


def test_a_failed_exit_gives_the_cause_beside_the_messages():
    result = invoke("log", "-", "--exit", "1", "--json", input=CRASH + b"removing the scratch files\n" * 2)
    assert result.stdout == ""
    assert "ValueError" in result.stderr.splitlines()[1]


def test_a_job_that_exits_is_not_waiting_at_its_last_line(tmp_path):
    assert replay(tmp_path, b"Proceed (Y/n)? ", "--exit", "0") == ""


def test_timestamps_show_a_silence_in_the_middle_of_a_log(tmp_path):
    log, options = b"10:00:00 loading\n10:20:00 loaded\n", ["--quiet-for", "5m", "--exit", "0"]
    assert replay(tmp_path, log, *options) == ""
    assert "no output for" in replay(tmp_path, log, *options, "--timestamps")


def test_a_log_with_no_timestamps_says_so_and_takes_a_second_a_line():
    result = invoke("log", "-", "--timestamps", "--json", input=LOG)
    assert "has no timestamps" in result.stderr
    assert rows(result) == rows(invoke("log", "-", "--json", input=LOG)) != []


def times(*lines):
    clock = LogClock()
    return [clock.read(line) for line in lines]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2026-01-31 23:59:30,250 INFO a", "2026-02-01 00:01:00,250 INFO a"),
        ('{"level": "info", "time": "2026-01-02T03:04:05Z"}', '{"level": "info", "time": "2026-01-02T03:05:35Z"}'),
        ("[INFO|trainer.py:25] 2026-01-02 03:04:05 >> a", "[WARNING|model.py:7] 2026-01-02 03:05:35 >> a"),
        ("[01/31 23:59:30] a eta: 10:00:00", "[02/01 00:01:00] a eta: 09:00:00"),
        ("I0102 03:04:05.000001 7 a.cc:1]", "W0102 03:05:35.000001 7 a.cc:1]"),
        ("Fri, 2 Jan 2026 03:04:05 a", "Fri, 2 Jan 2026 03:05:35 a"),
        ("::1 - - [02/Jan/2026:03:04:05 +0000]", "::1 - - [02/Jan/2026:03:05:35 +0000]"),
        ("Jan 2, 2026 12:59:00 PM a", "Jan 2, 2026 1:00:30 PM a"),
        ("Jan  2 03:04:05 host a", "Jan-02 03:05:35.000 [main] a"),
        ("02.01.2026 03:04:05 a", "02.01.2026 03:05:35 a"),
        ("[1767323045.5] a", "[1767323135.5] a"),
    ],
)
def test_the_clock_reads_the_usual_timestamps(first, second):
    assert times(first, "  with none", second) == pytest.approx([0, 0, 90])


@pytest.mark.parametrize(
    "line",
    ["ETA 01:02:03", "Elapsed: 00:10:00", "5/9 [01:02:03<02:00:00]", "expires 2030-01-02 03:04:05", "1767323045,1"],
)
def test_durations_and_other_moments_are_no_timestamps(line):
    clock = LogClock()
    clock.read(line)
    assert not clock.stamped


def test_a_date_in_a_banner_or_a_line_out_of_order_makes_no_pause():
    lines = ["Tool 1.0 (Feb 5 2015, 15:09:33)", *(f"2026-01-02 03:04:{second} a" for second in (10, 20, 15, 21))]
    assert times(*lines) == [0, 0, 10, 10, 11]


def test_time_goes_on_after_the_logs_clock_was_set_back():
    read = times("02:59:59 a", *(f"02:00:{second:02} a" for second in range(60)))
    assert read[-1] - read[-11] == 10


def test_a_long_file_shows_a_bar_on_a_terminal_and_leaves_standard_output_clean(tmp_path):
    (tmp_path / "long.jsonl").write_text(SESSION + " " * 3_000_000)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "runtend", "replay", "session", tmp_path / "long.jsonl", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as job:
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(4096):
                shown += piece
        assert json.loads(job.stdout.readline())["kind"] == "steer"
    assert b"100%" in shown
    assert b"steer" not in shown


def test_an_exit_status_that_a_kill_gives_is_told_as_under_run(tmp_path):
    assert "killed by SIGKILL" in replay(tmp_path, b"working\n", "--exit", "137")


@pytest.mark.parametrize("kind", ["log", "session"])
@pytest.mark.parametrize("data", [b"", b"\r\n \n", b"\xef\xbb\xbf", gzip.compress(b"", mtime=0)])
def test_an_empty_file_is_not_called_healthy(tmp_path, kind, data):
    (tmp_path / "empty").write_bytes(data)
    result = CliRunner().invoke(make_app(), ["replay", kind, str(tmp_path / "empty")])
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.endswith("empty: it is empty, so there was nothing to judge\n")
