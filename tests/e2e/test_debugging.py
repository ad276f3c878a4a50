"""What real links and a real local monitor leave in their logs."""

import stat
import sys

import pytest

from runtend.link.connection.login import Login
from runtend.link.connection.target import team_target
from runtend.system.home import Home
from runtend.system.log_file import MAX_BYTES, RotatedLog
from runtend.system.logs import link_log
from tests.support.machine import TRAINER, Machine, python
from tests.support.waiting import eventually

MODULE = [sys.executable, "-P", "-m"]


def logged(machine):
    path = link_log(Home(machine.home))
    if not path.exists():
        return ""
    return path.read_text()


def start_each_kind_of_link(laptop):
    (laptop.folder / "job.log").touch()
    yield "run", laptop.start("run", "--", *python(TRAINER))
    yield "watch", laptop.start("watch", "--log", "job.log")
    yield "dsh", laptop.spawn([*MODULE, "runtend.hosts.dsh"])
    options = ["--host=claude-code", f"--home={laptop.home}", f"--while-exists={laptop.folder}"]
    yield "sidecar", laptop.spawn([*MODULE, "runtend.hosts.sidecar", *options])


def test_each_kind_of_link_logs_a_traceback_and_prints_none(machine, tmp_path):
    token = machine.call("token", "create", "ada").stdout.strip()
    login = Login(machine.local.running().url, token)
    with Machine(tmp_path / "laptop") as laptop:
        laptop.env |= {"RUNTEND_URL": login.url, "RUNTEND_TOKEN": login.token}
        spools = team_target(Home(laptop.home), login).spools
        for role, link in start_each_kind_of_link(laptop):
            (spools / f"{role}.db").write_text("torn by a power cut" * 100)
            eventually(lambda role=role: f"spool {role} is torn" in logged(laptop))
            record = next(record for record in logged(laptop).split(" WARNING ") if f"spool {role} is" in record)
            assert record.startswith(f"{role}[")
            assert "Traceback" in record
            assert "torn" not in link.stdout + link.stderr
            link.kill()
        assert stat.S_IMODE(link_log(Home(laptop.home)).stat().st_mode) == 0o600


def test_the_link_of_a_run_logs_a_crash_before_it_exits(machine):
    link = machine.spawn([*MODULE, "runtend.hosts.terminal.run", "not a descriptor"])
    link.finish()
    assert "the link has crashed" in logged(machine)
    assert "ValueError" in logged(machine)


def test_an_ordinary_run_logs_nothing_and_debugging_logs_each_step_but_no_output(machine):
    machine.call("status")
    job = ["run", "--", "sh", "-c", "echo own words | tr a-z A-Z; echo own errors | tr a-z A-Z >&2"]
    usual = machine.call(*job)
    assert not link_log(Home(machine.home)).parent.exists()

    debugged = machine.call(*job, env={"RUNTEND_DEBUG": "1"})
    assert debugged.stdout == usual.stdout == "OWN WORDS\n"
    assert "OWN ERRORS\n" in debugged.stderr
    assert debugged.stderr.count("\n") == usual.stderr.count("\n")
    assert "POST /v1/batches: 200" in logged(machine)
    assert "OWN" not in logged(machine)
    assert machine.local.running().token not in logged(machine)


@pytest.mark.parametrize("debug", ["", "1"])
@pytest.mark.parametrize("log_is_blocked", [False, True])
def test_a_jobs_bytes_and_status_are_its_own_whatever_is_logged(machine, debug, log_is_blocked):
    if log_is_blocked:
        link_log(Home(machine.home)).mkdir(parents=True)
    job = ["sh", "-c", "printf 'out\\377'; printf 'err\\n' >&2; exit 7"]
    with machine.refused():
        done = machine.call("run", "--", *job, env={"RUNTEND_DEBUG": debug}, text=False)

    assert done.returncode == 7
    assert done.stdout == b"out\xff"
    assert [line for line in done.stderr.splitlines() if not line.startswith(b"runtend: ")] == [b"err"]


@pytest.mark.parametrize("debug", ["", "1"])
def test_the_local_monitor_logs_and_rotates_its_log(machine, debug):
    machine.call("token", "create", "ada", env={"RUNTEND_DEBUG": debug})
    log = RotatedLog(machine.local.log_file)
    assert "token created" in log.path.read_text()
    assert (" DEBUG monitor[" in log.path.read_text()) == bool(debug)

    with log.path.open("a") as as_a_child:
        as_a_child.write("x" * MAX_BYTES + "\nthe last words\n")
    eventually(lambda: log.path.stat().st_size < MAX_BYTES)
    assert "the last words" in log.earlier.read_text()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (log.path, log.earlier)} == {0o600}


def test_doctor_says_where_the_logs_are(machine):
    said = machine.call("doctor", timeout=90).stdout
    assert f"{link_log(Home(machine.home))} and {machine.local.log_file}; set RUNTEND_DEBUG=1" in said


def test_doctor_says_where_the_logs_are_though_the_settings_are_broken(machine):
    (machine.home / "runtend.toml").write_text("mode = ")
    lines = machine.call("doctor").stdout.splitlines()
    assert lines[1].startswith(f"ok    logs: {link_log(Home(machine.home))}")
    assert lines[-1].startswith("FAIL  settings:")
