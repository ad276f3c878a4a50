import json

from typer.testing import CliRunner

from runtend.cli import app


def replay(tmp_path, data, *options):
    (tmp_path / "job.log").write_bytes(data)
    result = CliRunner().invoke(app, ["replay", "log", str(tmp_path / "job.log"), *options])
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
