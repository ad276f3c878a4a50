"""From an agent's session in a real repository to what `runtend memory` prints."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.detect.memory.repositories import git, repository
from tests.release.agent import Agent
from tests.release.use import fixed
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

OURS = "git.example.com/acme/app"


def test_a_person_shares_one_of_two_repositories_called_app(machine):
    def memory(*arguments, cwd=machine.folder):
        command = [machine.runtend, "memory", *arguments]
        return subprocess.run(command, cwd=cwd, env=machine.env, capture_output=True, text=True, timeout=60)

    def shared():
        return [project["id"] for project in machine.get("/v1/projects") if project["shared"]]

    ours = repository(machine.folder / "acme/app", f"https://ada:hunter2@{OURS}.git")
    clients = repository(machine.folder / "a client's $HOME/app")
    git(ours, "worktree", "add", machine.folder / "hotfix")
    assert "memory share ." in memory("share", "app").stderr

    for name, folder in (("ours", ours), ("clients", clients)):
        agent = Agent(machine, sys.executable, name, cwd=folder)
        for event in [*fixed("yaml"), {"type": "session_end"}]:
            agent.say("event", event=event)
    eventually(lambda: len(machine.get("/v1/lessons")) == 2)
    assert b"hunter2" not in machine.stored()

    # Each choice can be pasted into a shell.
    refusal = memory("share", "app")
    assert (refusal.returncode, shared()) == (1, [])
    choices = [shlex.split(line, comments=True) for line in refusal.stderr.splitlines()[1:]]
    (clients_id,) = {choice[-1] for choice in choices} - {OURS}
    assert clients_id.endswith(f":{clients}")
    assert ["runtend", "memory", "share", OURS] in choices

    assert "stay private" in memory("share", "app", cwd=ours).stdout
    assert shared() == [OURS]
    memory("share", clients_id)
    assert f"runtend memory share {OURS} --off" in memory("share", "app", "--off").stderr
    assert "stay shared" in memory("share", ".", "--off", cwd=machine.folder / "hotfix").stdout
    assert shared() == [clients_id]
    memory("share", ".", "--off", cwd=ours)
    assert shared() == [clients_id]
    assert memory("share", "app", "--off", cwd=ours).stdout == "You share: nothing\n"

    exported = [json.loads(line) for line in memory("export").stdout.splitlines()]
    assert {lesson["repository"] for lesson in exported} == {OURS, clients_id}
    assert f"{OURS}  (private, 1 lesson, in app)" in memory("projects").stdout

    machine.configure(f"link.exclude = [{json.dumps(str(ours))}]")
    assert "link.exclude" in memory("share", ".", cwd=ours).stderr
