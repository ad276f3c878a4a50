"""What `watch_status` tells an agent."""

import pytest

from runtend.protocol.status import SessionStatus, WatchStatus
from runtend.protocol.wording.for_agent import ENDED_WATCHES, list_watches, report_on

CRASH = ["Traceback (most recent call last):", '  File "train.py", line 12, in <module>', "KeyError: 'lr'"]


def report(job):
    return report_on(WatchStatus.model_validate(job.status()), job.monitor.now)


@pytest.mark.parametrize(
    ("output", "telling"),
    [
        ([*CRASH, "goodbye"], [*CRASH[1:], "goodbye"]),
        ([*CRASH, *(f"removing volume {number}" for number in range(40))], [CRASH[-1], "removing volume 39"]),
        (
            ["E   assert 1 == 2", "FAILED test_a.py::test_a - assert 1 == 2", "== 1 failed in 0.1s =="],
            ["1 == 2", "1 failed"],
        ),
        (["fetching", "unpacking"], ["fetching", "unpacking"]),
    ],
)
def test_a_failed_jobs_lines_are_each_printed_once(monitor, output, telling):
    job = monitor.watch(kept=True)
    job.log(*output)
    job.end(exit_code=1)
    said = report(job)
    assert [said.count(line) for line in telling] == [1] * len(telling)
    assert said.endswith(f'job_log("{job.id}")')


def test_trouble_that_has_scrolled_away_comes_before_the_latest_output(monitor):
    job = monitor.watch()
    job.go_nan()
    job.log(*(f"saving shard \x1b[2J{name}" for name in "abcdefghij"))
    said = report(job)
    assert said.count("the loss has turned nan") == 1
    assert said.index("loss=nan") < said.index("Latest output") < said.index("saving shard")
    assert "\x1b" not in said


def test_trouble_that_is_over_gets_one_line(monitor):
    job = monitor.watch()
    job.go_nan()
    job.session.read()
    job.recover()
    job.work(300)
    said = report(job)
    assert "the loss has turned nan (it recovered)" in said
    assert "loss=nan" not in said


def test_the_list_has_every_running_job_and_only_the_last_that_ended(monitor):
    session = monitor.session(mode="observe")
    session.watch(purpose="the dev server")
    for number in range(ENDED_WATCHES + 1):
        session.watch(purpose=f"build {number}").end(exit_code=0)
        monitor.advance(1)
    said = list_watches(SessionStatus.model_validate(session.status()))
    assert "the dev server" in said
    assert "you are not told of trouble" in said
    assert ("build 0" in said, "build 1" in said) == (False, True)
