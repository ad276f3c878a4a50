"""An agent's needs through a real link and monitor, for a person with no destination."""

import sys

from tests.release.agent import Agent
from tests.support.desktop import add_a_desktop
from tests.support.waiting import eventually

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_a_subagents_prompt_is_shown_once_as_its_parents_with_no_secret(machine):
    machine.configure("escalation.needs_you_s = 1")
    desktop = add_a_desktop(machine)
    agent = Agent(machine, sys.executable, "main")
    agent.say("event", event={"type": "user_message", "text": "publish the <b>docs</b>"})
    agent.say("open", session="child", parent="main", cwd=str(machine.folder))
    agent.say("event", session="child", event={"type": "needs", "needs": "permission", "asked": f"login {TOKEN}"})

    line = eventually(desktop.read_text)
    assert 'the agent needs your permission: "login ' in line
    assert 'Task: "publish the &lt;b&gt;docs' in line
    assert TOKEN.encode() not in machine.stored()

    agent.say("close", session="child")
    eventually(lambda: machine.get("/v1/sessions/main")["needs"] is None)
    assert desktop.read_text().splitlines() == [line.strip()]
