"""What the link sends of a session in the real DSH, beside what `replay` reads from that session's log."""

import pytest

from runtend.cli.replay.transcripts import read_transcript
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import SESSION_EVENT_TYPES
from runtend.text.secrets import Redactor
from tests.support.dsh import Agent, Dsh
from tests.support.machine import Machine
from tests.support.waiting import eventually
from tests.support.webhook import Webhook

pytestmark = [pytest.mark.slow, pytest.mark.host, pytest.mark.xdist_group("dsh-events")]

# Only a live link knows these.
LIVE_FIELDS = ("seq", "at", "tree_changed", "passed_behind_filter", "awake_s")
LIVE_TYPES = ("idle", "session_end")


@pytest.fixture(scope="module")
def recorder():
    """Stands in for a team's monitor, and keeps what it is sent."""
    with Webhook() as server:
        server.answer = {"messages": None}  # This accepts a batch, but fails a poll, after which the link pauses.
        yield server


@pytest.fixture(scope="module")
def dsh(recorder, tmp_path_factory):
    env = {"RUNTEND_URL": f"http://127.0.0.1:{recorder.server_port}", "RUNTEND_TOKEN": "a-token"}
    with Machine(tmp_path_factory.mktemp("dsh")) as machine, Dsh(machine, env=env) as dsh:
        yield dsh


def comparable(events):
    kept = []
    for event in events:
        if event["type"] not in LIVE_TYPES:
            kept.append({name: value for name, value in event.items() if name not in LIVE_FIELDS})
    return kept


def sent(recorder, agent):
    events = []
    for body in list(recorder.bodies):
        events += body.get("events", [])
    own = [event for event in events if event["type"] in SESSION_EVENT_TYPES and event["session"] == agent.id]
    return comparable(own)


def replayed(dsh, agent):
    (log,) = dsh.home.glob(f"sessions/*/{agent.id}/*.zstd")
    events = [outgoing(row.event, agent.id, 1, Redactor()) for row in read_transcript(log)]
    return comparable(event.model_dump(mode="json") for event in events)


def events_of(dsh, recorder, agent):
    """Return the events of a session whose one turn has ended, after showing that both ways give the same."""

    def once_ended(events):
        return any(event["type"] == "turn_end" for event in events) and events

    from_log = eventually(lambda: once_ended(replayed(dsh, agent)))
    live = eventually(lambda: once_ended(sent(recorder, agent)))
    assert live == from_log
    return live


def endings(events):
    return [(event["ok"], event["exit_code"]) for event in events if event["type"] == "tool_result"]


def test_every_way_that_a_command_ends(dsh, recorder):
    agent = dsh.session()
    agent.bash("echo fine")
    agent.bash("echo broken >&2; exit 3")
    agent.bash("kill -SEGV $$")
    agent.bash("echo '[exit code: 1]'")
    agent.bash("seq 200000; exit 4")
    agent.bash("seq 200000 >&2; seq 200000; exit 5")
    agent.bash("sleep 60", timeoutMs=300)
    agent.background("sleep 60")
    agent.call("read", file_path="missing.txt")
    agent.finish_turn()

    assert endings(events_of(dsh, recorder, agent)) == [
        (True, 0),
        (False, 3),
        (False, None),
        (True, 0),
        (False, 4),
        (False, 5),
        (True, None),
        (True, None),
        (False, None),
    ]


def test_the_persistent_shell(dsh, recorder):
    agent = dsh.session(preset="minimal")
    agent.call("bash", command="true")
    agent.call("bash", command="(exit 2)")
    agent.finish_turn()
    assert endings(events_of(dsh, recorder, agent)) == [(True, 0), (False, 2)]


def test_calls_from_inside_run_code(dsh, recorder):
    agent = dsh.session(preset="ptc")
    code = "for (const command of ['true', 'exit 4']) await tools.bash({description: 'test', command})"
    agent.call("run_code", description="test", code=code)
    agent.finish_turn()
    assert endings(events_of(dsh, recorder, agent)) == [(True, 0), (False, 4), (True, None)]


def test_notices_lists_and_a_cancel(dsh, recorder):
    agent = dsh.session()
    agent.call("todo_write", todos=[{"content": "write the parser", "status": "in_progress"}])
    for _ in range(3):
        agent.bash("true")
    agent.background("true")
    eventually(lambda: agent.call("job_list") and any("finished" in text for text in agent.said))
    agent.run_in_foreground("touch begun; sleep 60")
    eventually((dsh.project / "begun").exists)
    agent.cancel()

    events = events_of(dsh, recorder, agent)
    assert {event["about_repeats"] for event in events if event["type"] == "host_notice"} == {True, False}
    assert "todo" in [event["type"] for event in events]
    assert [(event["type"], event["cancelled"]) for event in events[-2:]] == [("tool_result", True), ("turn_end", True)]


def test_a_hatched_session_begins_with_its_prompt(dsh, recorder):
    known = set(dsh.requests)
    parent = dsh.session()
    parent.call("spawn_session", cwd=str(dsh.project), items=["the plan"], prompt="begin")
    child = Agent(dsh, eventually(lambda: set(dsh.requests) - known - {parent.id}).pop())
    child.next_request()
    child.finish_turn()

    events = events_of(dsh, recorder, child)
    assert [event["text"] for event in events if event["type"] == "user_message"] == ["begin"]


def test_a_call_is_whole_although_the_link_was_restarted_before_its_result(dsh, recorder):
    agent = dsh.session()
    command = "touch waiting; while [ -e waiting ]; do sleep 0.1; done"
    agent.run_in_foreground(command)
    eventually((dsh.project / "waiting").exists)
    (link,) = dsh.links()
    link.kill()
    eventually(lambda: dsh.links() - {link})
    (dsh.project / "waiting").unlink()

    (result,) = eventually(lambda: [event for event in sent(recorder, agent) if event["type"] == "tool_result"])
    assert (result["tool"], result["input"]["command"], result["exit_code"]) == ("bash", command, 0)
