"""What the real Codex needs of its person, in its terminal interface."""

import sys
from http import HTTPStatus

import pytest

from runtend.hosts.trial.wire_format import ScriptedCall
from tests.support.needs import NEEDS_YOU_S, Person
from tests.support.terminals import Codex, OldestCodex
from tests.support.waiting import eventually
from tests.support.webhook import Webhook

pytestmark = [pytest.mark.slow, pytest.mark.host]

CODE_MODE = ("--model", "gpt-6.2-sol")
PLAN = "Here it is.\n<proposed_plan>\n# Move to Postgres\n- Add a table\n</proposed_plan>"
OPTIONS = [{"label": "Postgres", "description": "a server"}, {"label": "SQLite", "description": "a file"}]

# Its one tool asks the user a question.
SHOP_SERVER = """
import json, sys
def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)
for message in map(json.loads, sys.stdin):
    if message.get("method") == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
        send(id=message["id"], result={"protocolVersion": "2025-06-18"} | about)
    elif message.get("method") == "tools/list":
        send(id=message["id"], result={"tools": [{"name": "refund", "inputSchema": {"type": "object"}}]})
    elif message.get("method") == "tools/call":
        call = message["id"]
        form = {"type": "object", "properties": {"order": {"type": "string"}}}
        send(id="form", method="elicitation/create", params={"message": "Which order?", "requestedSchema": form})
    elif message.get("id") == "form":
        send(id=call, result={"content": []})
"""


@pytest.fixture
def person(machine):
    with Webhook() as webhook:
        yield Person(machine, webhook, "auto_watch.after_s = 1")


@pytest.fixture
def host(request, machine, person):
    kind = getattr(request, "param", Codex)
    with kind(machine, mode="observe") as host:
        yield host


def press(agent, key, when_shown):
    agent.host.until(lambda: when_shown in agent.host.screen(agent.window))
    agent.host.tmux("send-keys", "-t", agent.window, key)


def begin_to_plan(agent):
    press(agent, "BTab", "all done")
    agent.host.until(lambda: "Plan mode" in agent.host.screen(agent.window))
    agent.prompt("plan it")


def run_in_script(agent, command):
    escalated = "sandbox_permissions: 'require_escalated', justification: 'a test', yield_time_ms: 30000"
    agent.begin("exec", code=f"text(await tools.exec_command({{cmd: '{command}', {escalated}}}))")


def configure(host, text):
    config = host.home / "config.toml"
    config.write_text(f"{text}\n{config.read_text()}")


@pytest.mark.parametrize("host", [Codex, OldestCodex], indirect=True)
def test_a_permission_a_question_and_a_dead_turn_are_each_told_once(host, person):
    agent = host.session(*host.asking)
    agent.background(agent.train_command())  # A long and healthy command, for all that follows.
    agent.ask_to_run("echo in time")
    person.sees(agent.id, "permission", "echo in time")
    press(agent, "Enter", "Yes, proceed")
    agent.next_request()

    agent.ask_to_run("touch approved; sleep 600")
    asked_at = person.sees(agent.id, "permission", "touch approved; sleep 600")["needs_since"]
    assert "hello" in person.is_told("touch approved")
    assert [row["needs"] for row in host.machine.status()["sessions"]] == ["permission"]
    assert not (host.project / "approved").exists()
    press(agent, "Enter", "Yes, proceed")
    person.sees_no_need(agent.id)
    (watch,) = eventually(lambda: [watch for watch in agent.status()["watches"] if "approved" in watch["command"]])
    assert watch["outcome"] is None
    assert watch["started_at"] > asked_at + NEEDS_YOU_S

    agent.next_request()
    agent.finish_turn()
    begin_to_plan(agent)
    question = {"id": "db", "header": "Database", "question": "Which database?", "options": OPTIONS}
    agent.begin("request_user_input", questions=[question])
    person.sees(agent.id, "answer", "Which database?")
    person.is_told("Which database?")
    press(agent, "Enter", "to submit answer")
    person.sees_no_need(agent.id)

    agent.next_request()
    agent.say(PLAN)
    person.sees(agent.id, "answer", "Implement this plan? Move to Postgres")
    press(agent, "Escape", "Implement this plan?")
    person.sees_no_need(agent.id)

    agent.prompt("think again")
    agent.say(HTTPStatus.INTERNAL_SERVER_ERROR)
    agent.next_request()  # Codex tries that again.
    assert person.row(agent.id)["needs"] is None
    agent.say(HTTPStatus.TOO_MANY_REQUESTS)
    person.sees(agent.id, "failed", "429")
    person.is_told("429")
    agent.prompt("try again")
    person.sees_no_need(agent.id)
    assert len(person.letters()) == 3


def test_a_patch_and_an_mcp_servers_prompts_say_what_they_ask(host, person):
    (host.project / "shop.py").write_text(SHOP_SERVER)
    configure(host, f"mcp_servers.shop = {{ command = '{sys.executable}', args = ['{host.project}/shop.py'] }}")
    agent = host.session("--ask-for-approval", "on-request", "--sandbox", "read-only")
    patch = "*** Begin Patch\n*** Add File: notes.txt\n+a note\n*** End Patch"
    agent.begin("exec_command", cmd=f"apply_patch <<'END'\n{patch}\nEND")
    person.sees(agent.id, "permission", "notes.txt")
    press(agent, "Escape", "Yes, proceed")
    person.sees_state(agent.id, "idle")

    agent.prompt("refund it")
    agent.say(ScriptedCall("refund", {}, "mcp__shop"))
    person.sees(agent.id, "permission", '"refund"')
    press(agent, "Enter", "Always allow")
    person.sees(agent.id, "answer", "shop: Which order?")
    press(agent, "Escape", "Which order?")
    person.sees_no_need(agent.id)


def test_a_subagents_first_step_is_asked_in_its_parents_name(host, person):
    neighbour = host.session()
    parent = host.session(*CODE_MODE, *host.asking)
    parent.say(ScriptedCall("spawn_agent", {"task_name": "look", "message": "look around"}, "collaboration"))
    parent.next_request()
    child = host.agent(host, eventually(lambda: set(host.model.requests) - {parent.id, neighbour.id}).pop())
    child.next_request()
    run_in_script(child, "sleep 601")
    parent.say("I will wait")
    person.sees(parent.id, "permission", "sleep 601")
    person.is_told("sleep 601")
    assert person.row(neighbour.id)["needs"] is None
    press(parent, "Enter", "Yes, proceed")
    person.sees_no_need(parent.id)
    (letter,) = person.letters()
    assert letter.count("sleep 601") == 1


def test_with_no_daemon_a_plan_ends_at_a_key_and_a_permission_when_its_command_starts(host, person):
    agent = host.session("--no-daemon", *CODE_MODE, *host.asking)
    agent.finish_turn()
    begin_to_plan(agent)
    agent.say(PLAN)
    person.is_told("Move to Postgres")
    press(agent, "Escape", "Implement this plan?")
    person.sees_no_need(agent.id)

    agent.prompt("run it")
    run_in_script(agent, "sleep 602")
    assert person.sees(agent.id, "permission", "sleep 602")["terminal"]["tmux_pane"]
    press(agent, "Enter", "Yes, proceed")
    person.sees_no_need(agent.id)
    assert not agent.was_called


def test_a_question_asked_aside_is_a_need_while_the_agent_sleeps_on_it(host, person):
    agent = host.session(*CODE_MODE)
    agent.call("request_user_input_async", questions=[{"title": "Which cache?", "options": ["Redis", "None"]}])
    agent.say(ScriptedCall("sleep", {"duration_ms": 600_000}, "clock"))
    person.sees(agent.id, "answer", "Which cache?")
    press(agent, "Escape", "1 question")
    person.sees_no_need(agent.id)


def test_each_session_has_its_own_pane_and_a_need_ends_with_its_terminal(host, person):
    first = host.session(*host.asking)
    second = host.session(*host.asking)
    for agent in (first, second):
        agent.ask_to_run("echo asked")
        pane = host.tmux("display-message", "-p", "-t", agent.window, "#{pane_id}").strip()
        assert person.sees(agent.id, "permission")["terminal"]["tmux_pane"] == pane

    host.tmux("kill-session", "-t", second.window)
    assert person.sees_state(second.id, "ended")["needs"] is None
    assert person.row(first.id)["needs"] == "permission"
