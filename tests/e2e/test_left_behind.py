"""Links that outlive a job, a monitor or their own home."""

import shutil
import sys
import time

import pytest

from runtend.core.events import Ended, Started
from runtend.errors import UnreachableError
from runtend.home import Home
from runtend.link.spool import Spool
from runtend.link.target import local_target
from tests.release.agent import Agent
from tests.support.waiting import eventually


def test_a_link_that_is_already_connected_sends_what_a_finished_job_left(machine):
    Agent(machine, sys.executable, "mine")
    eventually(lambda: machine.get("/v1/sessions/mine"))

    ended_at = time.time() - 600
    spool = Spool.create(local_target(Home(machine.home)).spools, 1 << 20)
    spool.append(
        [
            Started(at=ended_at - 5, watch="w-left", session="gone"),
            Ended(at=ended_at, watch="w-left", how="exited", exit_code=3),
        ]
    )
    spool.close()
    status = machine.watch_when("w-left", lambda watch: watch["outcome"])
    assert (status["exit_code"], status["ended_at"]) == (3, ended_at)


def test_a_link_starts_no_monitor_in_a_home_that_was_deleted(machine):
    target = local_target(Home(machine.home))
    shutil.rmtree(machine.home)
    with pytest.raises(UnreachableError, match="has been deleted"):
        target.address()
    assert not machine.home.exists()
