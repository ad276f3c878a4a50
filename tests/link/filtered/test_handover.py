"""How a check's output gets from the tap to the right call, and that no raw copy stays behind."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runtend.hosts.tap.ask import place_for_copies
from runtend.link.filtered.drop_box import DropBox
from runtend.link.filtered.layout import box_name, box_roots
from tests.hosts.tap.test_tap import STATUSES
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

FAILING = "sh run_tests.sh 2>&1 | tail -5"
A_LINK = """
import pathlib, sys
from runtend.link.filtered.drop_box import DropBox
from runtend.system.home import Home

box = DropBox(Home(pathlib.Path(sys.argv[1])), "doomed")
input("ready\\n")
"""


@pytest.mark.parametrize("program", ["bash", "zsh"])
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_command_whose_copy_is_handed_over_gives_the_same_result(make_host, program, home_is_writable):
    host = make_host(program=program)
    if not home_is_writable:
        shutil.rmtree(host.shell.copies)
    command = f"set -o pipefail; sh good_tests.sh | tail -2; sh run_tests.sh | grep 39; {STATUSES}"
    host.finish(host.start(command))
    assert [event.passed_behind_filter for event in host.sent()] == [False]
    assert host.raw_files() == []
    host.shell.assert_unchanged(command)


def test_a_copy_loses_its_name_although_its_call_is_never_told_of(host):
    host.start(FAILING)
    assert host.raw_files()
    host.bridge.tick()
    assert host.raw_files() == []


def test_nothing_is_left_for_a_session_that_has_no_link(host):
    unattended = host.shell.copies / box_name(host.shell.copies, "killed")
    unattended.mkdir(mode=0o700)
    host.start(FAILING, session="killed")
    host.start(FAILING, session="unknown")
    assert host.raw_files() == []


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_nothing_is_left_for_a_link_that_is_killed_while_the_check_runs(host, home_is_writable):
    if not home_is_writable:
        shutil.rmtree(host.shell.copies)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    name = box_name(host.shell.copies, "doomed")
    boxes = [root / name for root in box_roots(host.shell.copies)]
    host.shell.environ["CODEX_THREAD_ID"] = "doomed"
    host.shell.files["slow_tests.sh"] = "sh run_tests.sh; touch started; cat"
    with subprocess.Popen([sys.executable, "-uc", A_LINK, host.shell.home.root], **pipes) as link:
        link.stdout.readline()
        with host.shell.start("sh slow_tests.sh | tail -1", stdin=subprocess.PIPE) as command:
            eventually((host.shell.project / "started").exists)
            link.kill()
            link.wait()
            assert host.shell.finish(command).stdout == b"dropping table 40\n"

    left = [path.name for box in boxes for path in box.rglob("*") if path.is_file()]
    shutil.rmtree(boxes[-1])
    assert left == ["ticket"]


def test_a_copy_that_could_not_be_written_to_its_end_gives_no_verdict(host):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    host.shell.files["flaky_tests.sh"] = "sh run_tests.sh; seq 9999; sh good_tests.sh"
    assert host.run("sh flaky_tests.sh | tail -1", preexec_fn=limit_files) == []
    assert (len(host.kept.ids()), host.raw_files()) == (1, [])


def test_the_next_link_removes_what_a_killed_one_was_left(host):
    slot = host.shell.copies / box_name(host.shell.copies, "killed") / "slot"
    slot.mkdir(mode=0o700, parents=True)
    (slot / "whole.1").touch()
    slot.parent.chmod(0o700)
    own = host.shell.copies / box_name(host.shell.copies, "s1")
    for box in (slot.parent, own):
        os.utime(box, (0, 0))
    DropBox(host.shell.home, "new").close()
    assert list(host.shell.copies.iterdir()) == [own]


def test_calls_that_run_the_same_command_each_get_their_own_output(host):
    host.open("s2")
    calls = {}
    for total, session in ((1, "s1"), (2, "s2"), (3, "s1")):
        host.shell.environ["TOTAL"] = str(total)
        calls[total] = host.start("sh run_tests.sh $TOTAL | tail -5", session)
    for total in (3, 2, 1):
        (text,) = host.finish(calls[total])
        assert f"total is {total}" in text


def test_where_calls_have_no_ids_a_subagent_is_known_by_its_command(make_host):
    host = make_host(names_calls=False)
    host.open("child", parent="s1")
    childs = host.start("sh run_tests.sh 2 | tail -5", snapshot="")
    assert "total is 1" in host.run("sh run_tests.sh 1 | tail -5", snapshot="")[0]
    assert "total is 2" in host.finish(childs.model_copy(update={"session": "child"}))[0]
    assert [about.command for about in host.kept.of_session("child")] == [childs.command]


def test_where_calls_have_no_ids_twins_get_nothing(make_host):
    host = make_host(names_calls=False)
    first = host.start(FAILING, snapshot="")
    host.start(FAILING, snapshot="")
    assert host.finish(first) == []


@pytest.mark.parametrize("make", [os.symlink, os.link])
def test_a_link_in_a_slot_is_not_followed(host, tmp_path, make):
    call = host.start("sh good_tests.sh | tail -5")
    (copy,) = [path for path in host.raw_files() if path.name.startswith("whole.")]
    copy.unlink()
    (tmp_path / "other").write_text("1 failed in 0.1s")
    make(tmp_path / "other", copy)
    assert host.finish(call) == []
    assert (host.kept.ids(), (tmp_path / "other").exists()) == ([], True)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bwrap"), reason="needs Linux's sandbox")
def test_a_sandbox_that_can_write_to_neither_box_hands_over_through_the_socket(host, tmp_path):
    sandbox = tmp_path / "sandboxed-bash"
    options = "--ro-bind / / --dev /dev --unshare-pid --proc /proc"
    sandbox.write_text(f'#!/bin/sh\nSHLVL=1 exec bwrap {options} bash "$@"')
    sandbox.chmod(0o700)
    host.shell.program = str(sandbox)
    (text,) = host.run(FAILING)
    assert "total is 41" in text


def test_with_no_proc_a_sandbox_keeps_its_copy_in_the_sessions_box(host, monkeypatch):
    shutil.rmtree(host.shell.copies)
    monkeypatch.setenv("CODEX_THREAD_ID", "s1")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        place = place_for_copies("codex", str(host.shell.copies))
    abandoned = Path(f"{place.prefix}{os.getpid()}")
    abandoned.touch()
    assert (place.unlinked, host.raw_files()) == (False, [abandoned])
    host.bridge.tick()
    assert host.raw_files() == []
