import json

import pytest

from runtend.detect.memory.harvest import Memory
from runtend.protocol.events import Milestone, Said, TurnEnd
from runtend.protocol.settings import Settings
from tests.support.judge_server import completion

MISSING = "Traceback (most recent call last):\nModuleNotFoundError: No module named '{}'"


def fix(session, module="yaml"):
    for _ in range(2):
        session.bash("python job.py", MISSING.format(module), 1)
    session.bash("cat requirements.txt", "requests")
    session.bash(f"pip install {module}-lib", "Successfully installed")
    session.bash("python job.py", "done")


def harvest(session):
    session.tell(Milestone, type="harvest")
    session.monitor.advance(1)
    return lessons(session.monitor, session.user)


def lessons(monitor, user="ada"):
    return monitor.api.get("/v1/lessons", headers=monitor.headers(user)).json()


def share(monitor, shared):
    monitor.api.put("/v1/sharing", json={"project": "shop", "shared": shared}, headers=monitor.headers("ada"))


def test_a_lesson_has_the_obstacle_the_fix_and_the_evidence_and_is_stored_once(monitor):
    monitor.copies = 2
    session = monitor.session()
    fix(session)
    harvest(session)
    fix(session)
    (lesson,) = harvest(session)
    assert (lesson["obstacle"], lesson["steps"]) == (
        "ModuleNotFoundError: No module named 'yaml'",
        ["pip install yaml-lib"],
    )
    assert (lesson["evidence"], lesson["project"]) == ("`python job.py` succeeded: done", "shop")
    monitor.api.delete(f"/v1/sessions/{session.id}", headers=monitor.headers("ada"))
    assert lessons(monitor) == []


@pytest.mark.parametrize(
    ("error", "learnt"),
    [("NameError: tzinfo", 1), ("KeyError: 'id'", 1), ("Segmentation fault", 1), ("1 failed", 0), ("Error 2", 0)],
)
def test_a_short_error_leaves_a_lesson_unless_it_could_be_any_error(monitor, error, learnt):
    session = monitor.session()
    for _ in range(2):
        session.bash("python job.py", error, 1)
    session.edit("import time", "from datetime import tzinfo")
    session.bash("python job.py", "done")
    assert [lesson["obstacle"] for lesson in harvest(session)] == [error] * learnt


@pytest.mark.parametrize("then", [[], [("python job.py", "done")], [("pip install x", "ok"), ("make docs", "done")]])
def test_an_obstacle_that_is_unresolved_or_flaky_gives_no_lesson(monitor, then):
    session = monitor.session()
    for _ in range(3):
        session.bash("python job.py", MISSING.format("yaml"), 1)
    for call in then:
        session.bash(*call)
    assert harvest(session) == []


def test_a_jobs_incident_and_its_relaunch_make_a_lesson_that_the_next_reminder_carries(monitor):
    def run(session, line):
        job = session.watch(command="python train.py")
        job.log(line)
        return job

    session = monitor.session()
    run(session, "OSError: [Errno 28] No space left on device: '/runs/7/step-100.pt'").end(exit_code=1)
    session.edit("keep = 50", "keep = 2", path="conf/train.toml")
    run(session, "finished").end(exit_code=0)
    harvest(session)
    later = monitor.session()
    run(later, "OSError: [Errno 28] No space left on device: '/data/x/step-9000.pt'")
    assert "in train.toml, removed `keep = 50` and added `keep = 2`" in later.read("reminder")[0].text


def test_a_steer_carries_a_fix_to_a_teammate_only_while_it_is_shared(monitor):
    def steer(user):
        session = monitor.session(user)
        session.fail()
        return session.read("steer")[0].text

    first = monitor.session()
    fix(first)
    harvest(first)
    assert f"fixed before by these steps, in ada's session {first.id} in shop" in steer("ada")
    for shared in (False, True, False):
        share(monitor, shared)
        assert ("| pip install yaml-lib" in steer("bob")) == shared
        found = monitor.api.post("/v1/lessons/search", json={"query": "yaml"}, headers=monitor.headers("bob")).json()
        assert len(found) == shared


def test_the_triggers_and_their_cooldown(monitor):
    session = monitor.session()
    fix(session, "one")
    monitor.advance(200, step=50)
    session.tell(TurnEnd)
    monitor.advance(85)
    assert lessons(monitor) == []
    monitor.advance(10)
    assert len(lessons(monitor)) == 1

    counts = []
    for module, trigger in (("two", "list"), ("three", "compaction"), ("four", "compaction")):
        fix(session, module)
        session.todo(work="completed") if trigger == "list" else session.tell(Milestone, type="compaction")
        monitor.advance(5)
        counts.append(len(lessons(monitor)))
    session.todo(more="completed")
    monitor.advance(300, step=50)
    assert [*counts, len(lessons(monitor))] == [1, 3, 3, 4]


def test_a_chat_judge_summarises_but_cannot_invent(monitor, judge):
    def reply(handler, body):
        name = body["messages"][1]["content"].split()[1].rstrip(":")
        fixes = [{"id": name, "summary": "Install the YAML library"}, {"id": "other", "summary": "made up"}]
        notes = [
            {"kind": "convention", "summary": "Tabs", "quote": quote}
            for quote in ("always indent with tabs", "never said")
        ]
        handler.answer(200, completion(json.dumps({"fixes": fixes, "notes": notes})))

    monitor.configure(judge=judge.settings())
    judge.reply = reply
    session = monitor.session()
    session.tell(Said, type="user_message", text="We always indent with tabs here.")
    fix(session)
    assert {(lesson["kind"], lesson["summary"]) for lesson in harvest(session)} == {
        ("fix", "Install the YAML library"),
        ("convention", "Tabs"),
    }
    assert monitor.store.spending.today("ada").tokens == 320

    judge.answers(500)
    fix(session, "toml")
    assert len(harvest(session)) == 3


@pytest.mark.parametrize("cause", ["child_finished", "child_out_of_steers"])
def test_a_parent_hears_once_of_its_child(monitor, cause):
    monitor.configure(supervisor={"max_steers": 1})
    parent = monitor.session()
    child = monitor.session(parent=parent.id)
    for _ in range(2):
        child.todo(work="completed") if cause == "child_finished" else child.fail()
        child.read()
    assert parent.causes() == [cause]
    assert [session["id"] for session in parent.status()["children"]] == [child.id]


@pytest.mark.parametrize(("provider", "due_in_s"), [("anthropic", 0), ("deepseek", 0), ("jev", None), ("host", None)])
def test_talk_alone_is_harvested_with_any_judge_that_can_write(provider, due_in_s):
    settings = Settings.model_validate({"judge": {"provider": provider}})
    assert Memory(talk=["user: " + "always use uv here. " * 20]).due_in(settings, 0, idle=True, ended=True) == due_in_s
