"""What a loop has cost, the person's limits, subagents, and the facts of the working tree."""

import subprocess

import pytest

from runtend.hosts.claude_code.transcript import ClaudeTranscript
from runtend.hosts.codex.transcript import CodexTranscript
from runtend.link.sessions import working_tree
from runtend.link.sessions.working_tree import WorkingTree
from runtend.monitor.changeable import changeable
from runtend.protocol.events import Said
from runtend.protocol.settings import Settings

MISSING = "ModuleNotFoundError: No module named 'yaml'"


def test_a_steer_says_how_long_the_loop_has_run_and_what_it_has_used(monitor):
    session = monitor.session()
    session.bash("cat notes.md", "notes", tokens=90_000)
    for _ in range(3):
        session.bash("python job.py", MISSING, 1, tokens=1500)
        monitor.advance(58)
    assert "It has taken 2m00s and 4,500 tokens so far." in session.read("steer")[0].text


@pytest.mark.parametrize("limit", [{"max_tokens": 2500}, {"max_minutes": 2.5}])
def test_a_limit_steers_once_and_tells_the_person_until_they_speak_again(monitor, limit):
    monitor.configure(supervisor=limit)
    session = monitor.session()

    def work(calls):
        for _ in range(calls):
            monitor.advance(58)
            session.bash(f"cat part{monitor.number()}.py", f"part {monitor.number()}", tokens=1000)
        return session.causes()

    session.tell(Said, type="user_message", text="port the parser")
    assert (work(2), work(6)) == ([], ["budget", "over_budget"])
    session.tell(Said, type="user_message", text="go on")
    assert (len(work(2)), len(work(1))) == (2, 4)


@pytest.mark.parametrize(("mode", "told"), [("act", 1), ("observe", 0)])
def test_the_parent_and_the_person_hear_once_of_a_subagent_that_ignores_its_steers(monitor, mode, told):
    monitor.configure(supervisor={"max_steers": 1})
    parent = monitor.session(mode=mode)
    child = monitor.session(mode=mode, parent=parent.id, subagent=True)
    child.fail(4)
    assert (len(child.read("steer")), parent.causes()) == (told, [])
    child.fail(30)
    assert (child.causes("notice"), parent.causes()) == (["steers_ignored"] * told, ["subagent_stuck"] * told)


def test_a_subagent_that_heeds_its_last_steer_troubles_nobody(monitor):
    monitor.configure(supervisor={"max_steers": 1})
    parent = monitor.session()
    child = monitor.session(parent=parent.id, subagent=True)
    child.fail(4)
    child.read()
    child.explore(20)
    child.todo(parse="completed")
    assert (child.causes(), parent.causes()) == (["failure_streak"], [])


def test_waiting_on_subagents_is_no_loop(monitor):
    session = monitor.session()
    for _ in range(12):
        session.call("wait_agent", "timed out", targets="a b")
        session.call("list_agents", "a: running, b: running")
    assert session.causes() == []


def test_the_monitor_cannot_switch_halting_on():
    assert "supervisor.halt" not in changeable(Settings())


@pytest.mark.parametrize(("tree_changed", "steers"), [(True, 0), (False, 1), (None, 1)])
def test_the_same_call_with_the_same_words_is_work_while_it_changes_files(monitor, tree_changed, steers):
    session = monitor.session()
    for _ in range(10):
        session.bash("./migrate_next.sh", "migrated one more module, see the diff", tree_changed=tree_changed)
    assert len(session.read("steer")) == steers


@pytest.mark.parametrize(("tree_changed", "edits"), [(True, True), (None, True), (False, False)])
def test_a_sed_that_matched_nothing_is_no_edit(monitor, tree_changed, edits):
    session = monitor.session()
    session.call("run", MISSING, ok=False, script_name="job")
    session.bash("sed -i s/a/b/ job.py", tree_changed=tree_changed)
    session.call("run", MISSING, ok=False, script_name="job")
    assert session.status()["supervision"]["failure_streak"] == (1 if edits else 2)


@pytest.mark.parametrize("in_git", [True, False])
def test_the_working_tree_changes_with_its_files_and_not_with_their_by_products(tmp_path, monkeypatch, in_git):
    monkeypatch.setattr(working_tree, "TOGETHER_S", 0)
    monkeypatch.setattr(working_tree, "SHARE_OF_A_CORE", float("inf"))
    if in_git:
        subprocess.run(["git", "init", "-q", tmp_path], check=True)
        subprocess.run(["git", "-C", tmp_path, "config", "core.fsmonitor", "touch ran; false"], check=True)
    (tmp_path / "a.py").write_text("one")
    tree = WorkingTree(tmp_path)

    def after(command):
        subprocess.run(command, shell=True, cwd=tmp_path, check=True)
        return tree.changed()

    commands = ["true", "true", "echo two > a.py", "sleep 0.02; echo two > a.py", "date > run.log", "mv a.py b.py"]
    assert list(map(after, commands)) == [None, False, True, False, False, True]
    assert not (tmp_path / "ran").exists()


def test_a_reply_in_several_rows_counts_once_and_without_its_cached_input():
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 9000}
    claude, codex = ClaudeTranscript(), CodexTranscript()
    replies = [{"id": "m", "usage": usage | {"output_tokens": n}, "content": "words"} for n in (1, 5)]
    assert sum(e.tokens for m in replies for e in claude.translate({"type": "assistant", "message": m})) == 115
    last = {"input_tokens": 9010, "cached_input_tokens": 9000, "output_tokens": 5}
    count = {"type": "token_count", "info": {"total_token_usage": last, "last_token_usage": last}}
    rows = [{"type": "event_msg", "payload": p} for p in (count, count, {"type": "agent_message", "message": "hi"})]
    assert [event.tokens for row in rows for event in codex.translate(row)] == [15]
