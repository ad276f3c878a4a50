import shutil
from dataclasses import astuple

from hypothesis import given
from hypothesis import strategies as st

from runtend.cli.review.account import Claims
from runtend.cli.review.summary import TimeSpent
from tests.cli.review.transcripts import START, Claude, Codex


def a_days_work():
    session = Claude().wait(10).bash("cargo build", 100).wait(20).use("Agent", 300, prompt="look").edit(40)
    return session.wait(5).say().wait(86_400).user().wait(5).say()


def test_each_moment_has_one_part_and_an_absence_between_turns_is_not_a_wait(review):
    expected = TimeSpent(model=40, tools=100, subagents=300, blocked=40, between_turns=1800)
    assert review(a_days_work()).time == expected


def test_calls_that_run_at_once_count_once(review):
    session = Claude()
    calls = [session.call("Task", prompt=str(number)) for number in range(3)]
    for call in calls:
        session.wait(100).result(call)
    assert review(session).time.subagents == 300


def test_a_subagents_file_is_part_of_its_parent_and_its_prompt_counts_once(review, tmp_path):
    parent = Claude()
    task = parent.call("Task", prompt="look")
    child = Claude(parent=parent).wait(50).edit(200)
    for _ in range(4):
        child.wait(10).bash("cargo build", 590)
    for row in child.rows[:3]:
        parent.progress(task, "agent_progress", message=row)
    parent.wait(2650).result(task)
    child.save(tmp_path / "a/subagents/agent-1.jsonl")

    reviewed = review(paths=[parent.save(tmp_path / "a.jsonl")])
    assert (reviewed.totals.sessions, reviewed.totals.blocked) == (1, 1)
    assert reviewed.time == TimeSpent(model=0, tools=0, subagents=2450, blocked=200, between_turns=0)


def test_codexs_subagent_works_while_its_parent_waits(review):
    parent = Codex()
    call = parent.call("wait_agent", targets=["a"])
    child = Codex(parent=parent).run("npm test", 30, ran_s=30)
    reviewed = review(parent.wait(40).result(call, "done"), child)
    assert (reviewed.totals.sessions, reviewed.time.subagents, reviewed.time.tools) == (1, 40, 0)


def test_a_session_that_is_given_twice_or_copied_counts_once(review, tmp_path):
    files = [a_days_work().save(tmp_path / "a.jsonl"), Codex().run("ls", 60, 0).save(tmp_path / "b.jsonl")]
    once = review()
    for file in files:
        shutil.copy(file, file.with_stem(f"{file.stem}-copy"))
    twice = review(paths=[tmp_path, *files])
    assert (twice.totals, twice.time) == (once.totals, once.time)


def test_a_fork_adds_only_what_it_went_on_to_do(review):
    source = Claude().wait(10).edit(100)
    fork = Claude()
    fork.rows = [row | {"sessionId": fork.id} for row in source.rows]
    fork.wait(110).wait(7).say()
    reviewed = review(source.wait(3).say(), fork)
    assert (reviewed.totals.sessions, reviewed.time.blocked, reviewed.time.model) == (2, 100, 20)


def test_what_is_older_than_since_is_left_out(review):
    assert astuple(review(a_days_work(), oldest=START + 3600).time) == (5, 0, 0, 0, 0)


def test_a_broken_row_costs_only_itself_and_an_empty_session_is_no_problem(review, tmp_path):
    session = Claude().add("assistant", message=7).add("progress", data=None).add("user", timestamp="soon").edit(60)
    (tmp_path / "empty.jsonl").write_text('{"type": "summary", "summary": "Cart"}\n')
    (tmp_path / "other.jsonl").write_text('{"price": 3}\n')
    reviewed = review(session)
    assert (reviewed.totals.sessions, reviewed.time.blocked) == (1, 60)
    assert list(reviewed.unread) == [str(tmp_path / "other.jsonl")]


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20))))
def test_no_second_is_given_out_twice(intervals):
    claims = Claims()
    given_out = set()
    for began, ended in intervals:
        seconds = set(range(began, ended))
        assert claims.take(began, ended) == len(seconds - given_out)
        given_out |= seconds


def test_a_codex_fork_does_not_repeat_its_sources_findings(found):
    source = Codex().add("event_msg", type="task_complete", error={"message": "usage limit"}).wait(100).user()
    fork = Codex().wait(500)
    fork.rows = [row | {"timestamp": fork.stamp()} for row in [fork.rows[0], *source.rows]]
    fork.wait(5).user().run("git push", 60, ran_s=0)
    assert found(source, fork) == [("failed", 100), ("permission", 60)]
