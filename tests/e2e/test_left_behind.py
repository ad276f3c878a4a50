"""Links that outlive a job, a monitor or their own home."""

import re
import shutil
import sys
import time
from contextlib import suppress

import psutil
import pytest

from runtend.errors import UnreachableError
from runtend.link.connection.login import Login
from runtend.link.connection.target import local_target, team_target
from runtend.link.sending.spool import Spool
from runtend.protocol.events import Ended, Started
from runtend.system.home import Home
from tests.release.agent import Agent
from tests.support.machine import Machine
from tests.support.waiting import eventually


def link_of(machine):
    """The one detached link that has this machine's home."""
    everyone = psutil.process_iter(["cmdline"])
    links = [
        process for process in everyone if any(str(machine.folder) in word for word in process.info["cmdline"] or ())
    ]
    return next(process for process in links if "runtend.hosts.terminal.watch" in process.info["cmdline"])


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_link_that_is_already_connected_to_a_team_sends_what_a_finished_job_left(machine, tmp_path):
    login = Login(token=machine.call("token", "create", "ada").stdout.strip(), url=machine.local.running().url)
    with Machine(tmp_path / "desktop") as desktop:
        Agent(desktop, sys.executable, "mine", env={"RUNTEND_URL": login.url, "RUNTEND_TOKEN": login.token})
        eventually(lambda: machine.get("/v1/sessions/mine?owner=ada"))

        ended_at = time.time() - 600
        spool = Spool.create(team_target(Home(desktop.home), login).spools, 1 << 20)
        spool.append([Started(at=ended_at - 5, watch="w-left", session="gone")])
        spool.append([Ended(at=ended_at, watch="w-left", how="exited", exit_code=3)])
        spool.close()
        status = machine.watch_when("w-left?owner=ada", lambda watch: watch["outcome"])
    assert (status["exit_code"], status["ended_at"]) == (3, ended_at)


def test_a_link_starts_no_monitor_in_a_home_that_was_deleted(machine):
    target = local_target(Home(machine.home))
    shutil.rmtree(machine.home)
    with pytest.raises(UnreachableError, match="has been deleted"):
        target.address()
    assert not machine.home.exists()


def test_a_detached_link_ends_with_its_home_and_does_not_bring_that_back(machine):
    log = machine.folder / "job.log"
    log.write_text("working\n")
    name = re.search(r"w-\w+", machine.call("watch", "--detach", "--log", str(log)).stderr)[0]
    machine.watch_when(name, lambda watch: watch["health"] == "ok")
    record = machine.local.running()
    ours = [record.process.find(), link_of(machine)]

    machine.home.rename(machine.folder / "deleted")  # At one stroke, as no process can then keep a folder alive.
    eventually(lambda: all(map(has_ended, ours)))
    assert not machine.home.exists()
    assert "home folder has been deleted" in next((machine.folder / "deleted").rglob("detached/*.log")).read_text()
