"""Why a job failed, wherever a person or an agent hears that it did."""

import json

import pytest

from runtend.detect.jobs.withholding import Withholder
from runtend.monitor.store.keys import WATCH
from runtend.protocol.status import WatchStatus
from runtend.protocol.wording.for_agent import report_on
from runtend.protocol.wording.rows import row_of
from runtend.protocol.wording.watch import describe_watch
from runtend.text.signatures import built_in_table
from tests.monitor.test_job_page import page
from tests.text.test_causes import CAUGHT, CRASH, recorded, work

SUITE = recorded("pytest")[0]
ERROR = "assert 4 == 3"


def ended(monitor, output, **end):
    job = monitor.watch()
    job.log(*output.splitlines())
    job.end(**end)
    return job


def test_it_is_in_status_on_the_page_and_in_the_reminder_whatever_clean_up_follows(monitor):
    job = ended(monitor, SUITE + work(300), exit_code=1)
    status = WatchStatus.model_validate(job.status())
    assert ERROR in status.cause.splitlines()[0]
    assert "test_cart.py::test_total" in status.cause
    assert "2 failed, 1 passed" in status.cause

    (listed,) = job.session.status()["watches"]
    (reminder,) = job.session.read()
    assert listed["cause"] == status.cause
    views = [describe_watch(status, monitor.now), report_on(status, monitor.now), row_of(status, monitor.now).doing]
    for view in [*views, page(job).partition("Why it failed")[2], reminder.text]:
        assert ERROR in view


def test_an_alert_gives_it(monitor, webhook):
    monitor.configure(escalation={"destinations": {"team": webhook.url()}, "default": ["team"]})
    job = monitor.watch(notify=True)
    job.log(*(SUITE + work(30)).splitlines())
    job.end(exit_code=1)
    monitor.advance(20)
    (letter,) = webhook.letters
    assert ERROR in letter
    assert "test_cart.py::test_total" in letter


def test_a_reminder_that_tests_failed_in_a_job_that_lingers_says_why(monitor):
    job = monitor.watch()
    job.log(*recorded("jest")[0].splitlines())
    monitor.advance(40)
    (reminder,) = job.session.read()
    assert "cart › adds up" in reminder.text
    assert "Expected: 3" in reminder.text


@pytest.mark.parametrize(
    ("output", "end"),
    [(CAUGHT + work(30), {"exit_code": 0}), (CRASH, {"how": "interrupted"}), (work(3), {"how": "vanished"})],
    ids=["succeeded", "interrupted", "vanished with no sign of trouble"],
)
def test_a_job_that_has_not_failed_has_none(monitor, output, end):
    assert ended(monitor, output, **end).status()["cause"] is None


def test_a_job_that_vanishes_after_a_crash_has_one(monitor):
    assert ended(monitor, CRASH, how="vanished").status()["cause"].startswith("KeyError: 7")


def test_a_killed_job_is_not_blamed_on_an_error_that_it_outlived(monitor):
    cause = ended(monitor, CAUGHT + work(30), exit_code=137, signal="SIGKILL").status()["cause"]
    assert "killed by SIGKILL" in cause.splitlines()[0]
    assert cause.endswith("copied shard 29")
    assert "TimeoutError" not in cause


def test_a_silent_failure_says_that_nothing_was_seen(monitor):
    job = monitor.watch()
    job.end(exit_code=3)
    assert job.status()["cause"] == "No error was found, since no output was seen. The job failed with exit status 3."


@pytest.mark.parametrize("end", [{"exit_code": 0}, {"exit_code": 1}, {"how": "stopped"}, {"how": "vanished"}])
def test_trouble_that_stood_at_the_end_is_the_cause(monitor, end):
    job = monitor.watch()
    job.go_nan()
    job.end(**end)
    cause = job.status()["cause"]
    assert cause.startswith("the loss has turned nan\n")
    assert "loss=nan" in cause


def test_it_survives_a_rebuild_of_the_rules(monitor):
    job = monitor.watch()
    job.log(*(SUITE + work(300)).splitlines())
    state = json.loads(monitor.redis.hget(WATCH + job.ref, "state"))
    monitor.redis.hset(WATCH + job.ref, "state", json.dumps(state | {"detection": {}}))
    job.end(exit_code=1)
    assert ERROR in job.status()["cause"]


def test_a_watch_outlives_a_finder_of_another_version_that_cannot_be_read(monitor):
    job = monitor.watch()
    job.log(*work(3).splitlines())
    state = json.loads(monitor.redis.hget(WATCH + job.ref, "state"))
    monitor.redis.hset(WATCH + job.ref, "state", json.dumps(state | {"cause_finder": {"runs": {"depth": "deep"}}}))
    job.end(exit_code=1)
    assert job.status()["cause"].endswith("copied shard 2")


def test_of_output_that_was_kept_out_of_view_it_has_only_what_may_leave(monitor):
    withholder = Withholder(b"salt")
    lines = f"ada,london,secret plans\n{CRASH}bob,paris,more plans\n".splitlines()
    sent = [withholder.line(line, built_in_table()) for line in lines]
    cause = ended(monitor, "\n".join(sent), exit_code=1).status()["cause"]
    assert cause.splitlines() == ["KeyError: 7", '  File "job.py", line 9, in <module>']


def test_a_line_that_was_kept_out_of_view_is_not_taken_for_the_error_that_was_announced(monitor):
    withholder = Withholder(b"salt")
    lines = ["Error: Turbopack build failed with 1 errors:", "ada,london,secret plans"]
    sent = [withholder.line(line, built_in_table()) for line in lines]
    cause = ended(monitor, "\n".join(sent), exit_code=1).status()["cause"]
    assert "stays on" not in cause.splitlines()[0]
    assert "Turbopack" in cause


def test_workers_that_ran_out_of_memory_alike_are_quoted_once(monitor):
    job = monitor.watch()
    for size in (1, 2, 3):
        job.log(*(f"torch.OutOfMemoryError: CUDA out of memory. Tried {size} GiB\n{work(20)}").splitlines())
        monitor.advance(20)
    job.end(exit_code=1)
    assert job.status()["cause"].count("OutOfMemoryError") == 1


def test_markup_in_it_stays_text(monitor):
    assert "<script>" not in page(ended(monitor, "Error: <script>alert(1)</script>", exit_code=1))
