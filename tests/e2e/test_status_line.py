"""`runtend status --line`, which a prompt waits for."""

import os
import re
import socket
import sys

import pytest

from runtend.cli.status import line as status_line
from runtend.cli.status.line.address import find_address
from runtend.link.connection.login import Login, save_login
from runtend.link.connection.target import choose_target
from runtend.system.home import Home
from tests.support.waiting import eventually
from tests.support.workday import Workday


def line(machine, **variables):
    done = machine.call("status", "--line", env=variables)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def line_when(machine, pattern, **variables):
    return eventually(lambda: re.match(pattern, line(machine, **variables)))


def test_it_starts_no_monitor_reads_no_input_and_loads_no_library(machine):
    running = machine.spawn([sys.executable, "-X", "importtime", machine.runtend, "status", "--line"])
    assert running.process.wait(40) == 0  # Its input is still open.
    assert running.stdout == "runtend: no monitor\n"
    assert "runtend.cli.status.line" in running.stderr
    assert re.findall(r"typer|pydantic|httpx|urllib3|psutil|platformdirs", running.stderr) == []
    assert list(machine.local.folder.iterdir()) == []


def test_it_counts_for_the_local_monitor_in_words_that_no_shell_acts_on_and_never_while_blind(machine):
    with Workday(machine) as day:
        line_when(machine, r"runtend: 3 need you \(storefront \dm\), 3 running")
        day.open("odd", "codex", "#(x)%n$`\\!\x1b[m商店", 1000)
        day.tell("odd", "needs", 900, needs="answer")
        line_when(machine, r"runtend: 4 need you \(\(x\)n m商店 1\dm\), 3 running")

        monitor = machine.local.running().process.find()
        monitor.suspend()
        try:
            assert line(machine).startswith("runtend: no answer")
            line_when(machine, "runtend: no answer\n")
        finally:
            monitor.resume()
    machine.call("down")
    line_when(machine, "runtend: no monitor\n")


def test_a_monitor_that_is_not_nearby_is_asked_in_the_background(machine):
    with Workday(machine):
        record = machine.local.running()
        far = record.url.replace("http:", "HTTP:")  # The same monitor, by an address that is not known as loopback.
        assert line(machine, RUNTEND_URL=far, RUNTEND_TOKEN=record.token) == "runtend: no answer yet\n"
        line_when(machine, "runtend: 3 need you", RUNTEND_URL=far, RUNTEND_TOKEN=record.token)
        line_when(machine, "runtend: token refused\n", RUNTEND_URL=far, RUNTEND_TOKEN="revoked")
    assert {note.stat().st_mode & 0o777 for note in (machine.home / "status-line").glob("????????")} == {0o600}


def test_a_nearby_monitor_is_waited_for_unless_it_has_just_hung_and_no_old_line_is_kept(monkeypatch, capfd):
    answers = iter(["1 running", "1 needs you", None, "nothing running", "2 running"])
    waits = []

    def ask_nearby(_, wait_s):
        waits.append(wait_s)
        return next(answers)

    monkeypatch.setenv("RUNTEND_URL", "http://127.0.0.1:1")
    monkeypatch.setattr(status_line, "ask_nearby", ask_nearby)
    monkeypatch.setattr(status_line, "_ask_in_the_background", lambda: None)
    status_line.print_line()
    status_line.print_line()
    assert not (Home.from_environment().root / "status-line").exists()
    for _ in range(3):
        status_line.print_line()

    said = capfd.readouterr().out.replace("runtend: ", "").splitlines()
    assert said == ["1 running", "1 needs you", "no answer yet", "nothing running", "2 running"]
    usual = status_line.WAIT_S
    assert waits == [usual, usual, usual, status_line.WAIT_AFTER_A_HANG_S, usual]


def test_a_teams_monitor_that_hangs_or_is_down_gives_no_answer(machine):
    with socket.create_server(("127.0.0.1", 0)) as hung:
        team = {"RUNTEND_URL": f"http://127.0.0.1:{hung.getsockname()[1]}", "RUNTEND_TOKEN": "t"}
        assert line(machine, **team) == "runtend: no answer yet\n"
    assert line(machine, **team) == "runtend: no answer\n"


def test_a_damaged_login_is_no_error_in_a_prompt(machine):
    (machine.home / "login.json").write_text("[1")
    assert line(machine) == "runtend: unknown, try runtend doctor\n"


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"RUNTEND_URL": "https://stored.test/"},
        {"RUNTEND_URL": "https://other.test", "RUNTEND_TOKEN_FILE": "token"},
        {"RUNTEND_URL": "https://stored.test", "RUNTEND_TOKEN_FILE": "token", "RUNTEND_TOKEN": " given "},
    ],
)
def test_it_chooses_the_monitor_that_other_commands_do(monkeypatch, tmp_path, variables):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ | variables)
    (tmp_path / "token").write_text("from-a-file\n")
    home = Home.from_environment()
    save_login(home, Login("https://stored.test", "stored"))

    address = find_address()
    assert (address.url, address.token) == choose_target(home).address()
