"""A plugin that the latest release installed does its host no harm after an upgrade, and `doctor` says what to do."""

from pathlib import Path

import pytest

from tests.support.dsh import DSH, Dsh
from tests.support.machine import Machine
from tests.support.release import RELEASES, install
from tests.support.terminals import ClaudeCode, Codex

pytestmark = pytest.mark.host


@pytest.fixture
def release(tmp_path):
    return install(RELEASES[-1], tmp_path / "release")


@pytest.fixture
def machine(release, tmp_path):
    with Machine(tmp_path, runtend=release.runtend) as machine:
        yield machine


def assert_commands_work(agent):
    assert "42" in agent.bash("echo $((6 * 7))")
    assert "No such file" in agent.bash("cat nothing.txt")
    assert "1024" in agent.bash("python3 -c 'print(2 ** 10)' | tail -1")  # The release's tap wraps `tail`.


def assert_doctors_advice_mends_it(machine, host):
    advice = f"FAIL  {host}: the plugin is from another runtend; run `runtend install {host}` again"
    assert advice in machine.call("doctor").stdout
    assert machine.call("install", host).returncode == 0
    assert f"ok    {host}: in " in machine.call("doctor").stdout


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_a_terminal_host_works_on(release, machine, kind):
    with kind(machine) as host:
        release.upgrade()
        agent = host.session()
        assert_commands_work(agent)
        host.close_windows()
        assert_doctors_advice_mends_it(machine, kind.name)


def test_dsh_works_on(release, machine):
    dsh = Dsh(machine)
    release.upgrade()
    with dsh:
        assert_commands_work(dsh.session())
    machine.env["PATH"] = f"{Path(DSH).parent}:{machine.env['PATH']}"
    assert_doctors_advice_mends_it(machine, "dsh")
