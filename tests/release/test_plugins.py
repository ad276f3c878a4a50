"""A plugin that a release installed, after `pip install --upgrade` and before anyone runs `install` again."""

from pathlib import Path

import pytest

from tests.support.dsh import DSH, Dsh
from tests.support.machine import Machine
from tests.support.release import RELEASES, install
from tests.support.terminals import ClaudeCode, Codex
from tests.support.waiting import eventually

pytestmark = [pytest.mark.host, pytest.mark.parametrize("commit", RELEASES)]


@pytest.fixture
def release(commit, tmp_path):
    return install(commit, tmp_path / "release")


@pytest.fixture
def machine(release, tmp_path):
    with Machine(tmp_path, runtend=release.runtend) as machine:
        yield machine


def verdict(machine, host):
    (line,) = (line for line in machine.call("doctor").stdout.splitlines() if line[6:].startswith(f"{host}:"))
    return line


def assert_doctor_passes_at_once_or_after_its_advice(machine, host):
    if f"run `runtend install {host}` again" in (said := verdict(machine, host)):
        assert machine.call("install", host).returncode == 0
        said = verdict(machine, host)
    assert said.startswith("ok"), said


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_a_terminal_hosts_plugin_still_reminds_and_steers(release, machine, kind):
    with kind(machine) as host:
        release.upgrade()
        agent = host.session()
        agent.call("watch_job", job_id=agent.train(), purpose="train")
        agent.finish_turn()
        agent.order.write_text("nan")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1

        for name in "abc":
            agent.bash(f"cat nothing.txt # {name}")
        eventually(agent.causes)
        # Claude Code runs no hook of ours after a command that succeeds, so there the release's mod brings this.
        agent.hear("steer", "sleep 0")

        host.close_windows()
        assert_doctor_passes_at_once_or_after_its_advice(machine, kind.name)


def test_dshs_plugin_still_reminds(release, machine):
    dsh = Dsh(machine)
    release.upgrade()
    with dsh:
        agent = dsh.session()
        agent.call("watch_job", job_id=agent.train(), purpose="train")
        agent.order.write_text("nan")
        assert len(agent.hear("reminder")) == 1
    machine.env["PATH"] = f"{Path(DSH).parent}:{machine.env['PATH']}"
    assert_doctor_passes_at_once_or_after_its_advice(machine, "dsh")
