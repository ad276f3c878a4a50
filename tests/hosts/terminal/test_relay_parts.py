import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from runtend.cli import quick_run
from runtend.cli.app import make_app
from runtend.hosts.terminal.relay.buffering import STARTUP, line_buffering
from runtend.hosts.terminal.relay.clearance import Clearance
from runtend.hosts.terminal.relay.frames import NEWEST_BYTES, NOTE, Backlog, FrameReader, note
from runtend.system.home import Home

LOADED = """
import sys
before = set(sys.modules)
import runtend.cli.quick_run
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""


def test_nothing_but_the_standard_library_is_loaded_before_a_job_starts():
    assert subprocess.check_output([sys.executable, "-c", LOADED], text=True).split() == ["runtend"]


@pytest.mark.parametrize(
    "line",
    [
        "-- make -j2 --notify",
        "make --purpose x",
        "--purpose=a=b --notify --allow-stop --no-service --service -- --odd",
        "--purpose --notify --quiet-for 1h30m --success ^ok --session s-1 --encoding UTF16 job",
        "--log a.log --log=~/b.log --no-service job -- x",
    ],
)
def test_the_quick_way_reads_options_as_typer_does(monkeypatch, line):
    orders = []
    monkeypatch.setattr("runtend.hosts.terminal.relay.system.run", orders.append)
    CliRunner().invoke(make_app(["run"]), ["run", *line.split()], catch_exceptions=False)
    quick = quick_run.parse(line.split())
    assert (quick.command, list(quick.options.logs)) == (orders[0].command, orders[0].options.logs)
    assert quick.options._replace(logs=()) == orders[0].options._replace(logs=())


def test_the_quick_way_knows_every_option():
    described = CliRunner().invoke(make_app(["run"]), ["run", "--help"]).stdout
    options = {word for word in described.split() if word.startswith("--") and word[2:3].isalpha()}
    assert options - {"--help"} == {*quick_run.FLAGS, *quick_run.WITH_A_VALUE}


@pytest.mark.parametrize("line", ["", "--", "--help", "--purpose", "--purp x job", "--notify=1 job", "--success ( job"])
def test_it_leaves_anything_else_to_typer(line):
    with pytest.raises(ValueError):  # noqa: PT011 - typer has the words.
        quick_run.parse(line.split())


@pytest.mark.parametrize("variables", [{}, {"XDG_DATA_HOME": "/data"}, {"RUNTEND_HOME": "~/x"}, {"RUNTEND_HOME": "x"}])
def test_the_relay_finds_the_same_home_as_the_link(monkeypatch, variables):
    for name in ("RUNTEND_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Clearance.for_this_shell(None).home == str(Home.from_environment().root)


def test_a_full_backlog_keeps_the_oldest_and_the_newest_and_counts_the_rest():
    backlog = Backlog(3 * NEWEST_BYTES)
    reader = FrameReader()
    for number in range(100):
        backlog.add_output(1, bytes([number]) * 100_000)
    backlog.add_note(note("ended"))
    frames = []
    while backlog:
        frames += reader.feed(backlog.take())
    kept = [body[0] for kind, body in frames if kind == 1]
    lost, ended = (json.loads(body) for kind, body in frames if kind == NOTE)
    assert kept == [*range(21), *range(90, 100)]
    assert (lost["bytes"], ended["op"]) == (69 * 100_000, "ended")


@pytest.mark.parametrize(
    ("command", "is_buffered_by_line"),
    [
        (["python3.12", "-W", "error", "job.py", "-I"], True),
        (["/opt/env/bin/python", "-m", "job"], True),
        (["env", "A=1", "nice", "timeout", "1h", "python", "job.py"], True),
        (["sh", "-c", "A=1 python job.py --lr=0.1"], True),
        (["uv", "run", "job.py"], True),
        (["./tool"], True),
        (["python", "-X", "dev", "-uI", "job.py"], False),
        (["env", "PYTHONPATH=src", "python", "job.py"], False),
        (["env", "-i", "python", "job.py"], False),
        (["sh", "-c", "python job.py | head"], False),
        (["sh", "-c", "PYTHONPATH=${PYTHONPATH:-src} python job.py"], False),
        (["uv", "run", "--env-file", ".env", "job.py"], False),
        (["./script"], False),
        (["env"], False),
    ],
)
def test_only_a_command_that_leads_straight_to_python_gets_the_module(
    tmp_path, monkeypatch, command, is_buffered_by_line
):
    monkeypatch.chdir(tmp_path)
    for name, text in (("tool", "#!/usr/bin/env python3\n"), ("script", "#!/bin/sh\npython job.py\n")):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    assert bool(line_buffering(command, {"PATH": os.defpath})) is is_buffered_by_line


@pytest.mark.parametrize("own", [False, True])
def test_line_buffering_is_all_that_a_python_job_can_find_of_it(tmp_path, own):
    (tmp_path / "sitecustomize.py").write_text("print('its own')")
    environ = {}
    if own:
        environ["PYTHONPATH"] = str(tmp_path)
    look = "import os, sys, _thread; print(dict(os.environ), sys.path, vars(sys.stdout), _thread._count())"
    command = [sys.executable, "-Bc", f"{look}; print(sys.stdout.write_through, sys.stdout.line_buffering)"]
    plain = subprocess.check_output(command, env=environ, text=True)
    ours = subprocess.check_output(command, env=environ | line_buffering(command, environ), text=True)
    assert STARTUP not in ours
    assert sorted(ours.removesuffix("False True\n")) == sorted(plain.removesuffix("False False\n"))
