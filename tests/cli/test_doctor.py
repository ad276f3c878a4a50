"""Doctor's own trial, on a user's machine and inside a deployment."""

import shutil
import sys

import pytest

from tests.support.deployment import Deployment
from tests.support.terminals import ClaudeCode

pytestmark = pytest.mark.slow


def test_the_planted_fault_leaves_nothing_on_the_monitor(machine):
    said = machine.call("doctor").stdout
    assert "came back as a reminder" in said
    shells = " and ".join(filter(shutil.which, ("bash", "zsh")))
    assert f"output behind `tail` or `grep` is seen in {shells}" in said
    status = machine.get("/v1/status")
    assert status["watches"] == status["sessions"] == machine.get("/v1/team") == []


def test_inside_a_deployment_it_checks_the_server_and_writes_nothing_to_the_settings_folder(tmp_path):
    with Deployment(tmp_path / "server").up("api", "digest", "judge", "reconciler") as team:
        before = set((team.folder / "config").iterdir())  # A container cannot write there.
        done = team.exec("api", "runtend", "doctor")
        assert done.returncode == 0, done.stdout
        assert "came back as a reminder" in done.stdout
        assert "runtend install" not in done.stdout

        elsewhere = team.exec("digest", "runtend", "doctor")
        assert (elsewhere.returncode, "docker compose exec api runtend doctor" in elsewhere.stdout) == (1, True)
        assert set((team.folder / "config").iterdir()) == before


@pytest.mark.host
def test_it_fails_when_claude_codes_jobs_cannot_be_seen(machine):
    # As if a later Claude Code described its jobs in some new way.
    (machine.folder / "sitecustomize.py").write_text(
        "from runtend.hosts.claude_code.session import ClaudeCodeSession\nClaudeCodeSession.add_job = lambda *_: None"
    )
    with ClaudeCode(machine):
        python = machine.folder / "python"
        python.write_text(f'#!/bin/sh\nPYTHONPATH={machine.folder} exec {sys.executable} "$@"\n')
        python.chmod(0o755)
        for name in ("plugin/.mcp.json", "tap.sh"):
            file = machine.folder / "claude/runtend-plugin" / name
            file.write_text(file.read_text().replace(sys.executable, str(python)))
        said = machine.call("doctor").stdout
        assert "FAIL  claude-code: runtend cannot see this version's background jobs" in said, said
