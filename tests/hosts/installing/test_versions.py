"""What `install` and `doctor` say of a host's version and of its plugin, with a script in the host's place."""

import pytest

from runtend.hosts.installing.versions import describe_support
from runtend.hosts.registry import host_named
from runtend.system.home import Home
from tests.support.machine import HOST_HOMES, Machine

pytestmark = pytest.mark.slow


def fake(machine, host, version):
    program = machine.folder / "bin" / host_named(host).program
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\necho '{version}'\n")
    program.chmod(0o755)
    machine.env["PATH"] = f"{program.parent}:{machine.env['PATH']}"


def test_install_and_doctor_say_what_an_old_host_cannot_do(machine):
    old = {
        "claude-code": ("2.1.99 (Claude Code)", "Claude Code 2.1.99 is too old: it has no mods"),
        "codex": ("codex-cli 0.99.0-alpha.3", "Codex 0.99.0-alpha.3 is too old"),
        "dsh": ("0.1.5-rc.1", "DSH 0.1.5-rc.1 is too old: it cannot share its jobs' output"),
    }
    for host, (version, words) in old.items():
        fake(machine, host, version)
        done = machine.call("install", host)
        assert (done.returncode, words in done.stderr) == (0, True), done.stderr
    doctor = machine.call("doctor")
    assert doctor.returncode == 1
    assert all(f"FAIL  {host}: {words}" in doctor.stdout for host, (_, words) in old.items()), doctor.stdout


@pytest.mark.parametrize(
    ("version", "warning"), [("2.1.287 (Claude Code)", ""), ("10.0.0 (Claude Code)", ""), ("oops", "could not check")]
)
def test_install_warns_only_of_an_old_or_unknown_version(tmp_path, version, warning):
    machine = Machine(tmp_path)
    fake(machine, "claude-code", version)
    said = machine.call("install", "claude-code").stderr
    if warning:
        assert warning in said
    else:
        assert not said


def test_doctor_calls_only_the_oldest_and_newest_versions_tested():
    host = host_named("claude-code")
    for version in (host.support.oldest, host.support.newest):
        assert "Tested in this version" in describe_support(host, version)
    assert "Unchecked in this version" in describe_support(host, "2.1.300")


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_plugin_that_differs_from_todays_is_noticed(machine, monkeypatch, host):
    fake(machine, host, "99.0.0")
    for name in ("PATH", *HOST_HOMES):
        monkeypatch.setenv(name, machine.env[name])
    installation = host_named(host).installation()
    installation.install(Home(machine.home), "act")
    assert installation.is_current()

    for file in [*installation.place.glob("plugin/hooks/*"), *installation.place.glob("plugin/.mcp.json")]:
        written = file.read_text()
        for other in ("", "{}", written.replace("runtend", "renamed")):
            file.write_text(other)
            assert not installation.is_current()
        file.write_text(written)
    installation.install(Home(machine.home), "act", python=str(machine.folder / "removed/python"))
    assert f"FAIL  {host}: the plugin is from another runtend" in machine.call("doctor").stdout
