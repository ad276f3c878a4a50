"""Baselines, and feedback: what one run of a job teaches the next."""

import pytest

from runtend.protocol.events import SourceChanged

CAUGHT = "ERROR: could not reach the cache at 10.0.0.{}"


def start(monitor, command="./sync.sh", cwd="/shop", user="ada"):
    job = monitor.session(user).watch(command=command, cwd=cwd, end_is_seen=True)
    job.send(SourceChanged, source="stdout", condition="ok")
    return job


def succeed(monitor, *lines, seconds=5, exit_code=0):
    job = start(monitor)
    job.log("syncing", *lines)
    monitor.advance(seconds)
    job.session.read()
    job.end(exit_code=exit_code)
    return job


def reminded(monitor, seconds, *lines, **other):
    job = start(monitor, **other)
    job.log("syncing", *lines)
    monitor.advance(seconds)
    causes = job.session.causes("reminder")
    job.end("detached")
    return causes


def test_after_three_quick_runs_a_fourth_that_sleeps_is_told_within_90_s(monitor):
    succeed(monitor), succeed(monitor), succeed(monitor, exit_code=1)
    assert reminded(monitor, 90) == []
    succeed(monitor)
    assert (reminded(monitor, 50), reminded(monitor, 90)) == ([], ["silence"])
    assert [reminded(monitor, 90, **other) for other in ({"cwd": "/x"}, {"command": "./b"}, {"user": "bob"})] == [
        []
    ] * 3


def test_a_job_that_always_pauses_for_long_may(monitor):
    succeed(monitor, seconds=900)
    assert (reminded(monitor, 1000), reminded(monitor, 1500)) == ([], ["silence"])


def test_a_complaint_that_a_successful_run_outlived_is_no_news_for_a_while(monitor):
    assert succeed(monitor, CAUGHT.format(1), seconds=60).session.causes() == ["fatal_error"]
    assert reminded(monitor, 70, CAUGHT.format(27)) == []
    assert reminded(monitor, 70, "ERROR: the index is damaged") == ["fatal_error"]
    assert reminded(monitor, 200, CAUGHT.format(1)) == ["fatal_error"]


def test_a_run_that_exits_0_with_a_nan_or_right_after_its_error_teaches_nothing(monitor):
    job = start(monitor)
    job.go_nan()
    job.end(exit_code=0)
    assert start(monitor).status()["baseline"] is None
    succeed(monitor, CAUGHT.format(1), seconds=1)
    assert reminded(monitor, 55, CAUGHT.format(1))[0] == "fatal_error"


@pytest.mark.parametrize("how", ["session", "all"])
def test_status_compares_a_run_until_the_baseline_is_forgotten(monitor, how):
    earlier = succeed(monitor, "step=9 loss=0.4", seconds=100)
    job = start(monitor)
    job.log("step=1 loss=2.0")
    compared = job.status()["baseline"]
    assert compared["expected_end_at"] == monitor.now + 100
    assert (compared["metrics"], compared["usual_metrics"]) == ({"loss": 2.0}, {"loss": 0.4})
    monitor.api.delete(
        "/v1/baselines" if how == "all" else f"/v1/sessions/{earlier.session.id}", headers=monitor.headers("ada")
    )
    assert start(monitor).status()["baseline"] is None


def rate(monitor, message, rating="wrong", user="ada", **more):
    answer = monitor.api.put(
        f"/v1/feedback/{message.id}", json={"rating": rating, **more}, headers=monitor.headers(user)
    )
    monitor.work()
    return answer.status_code


def test_a_wrong_message_closes_its_incident_and_only_a_different_failure_is_told_until_it_is_undone(monitor):
    job = start(monitor)
    job.log("syncing", CAUGHT.format(1))
    monitor.advance(60)
    (message,) = job.session.read()
    assert (rate(monitor, message, user="bob"), rate(monitor, message), job.status()["health"]) == (404, 200, "ok")
    assert reminded(monitor, 200, CAUGHT.format(27)) == []
    assert reminded(monitor, 70, "ERROR: the index is damaged") == ["fatal_error"]
    assert reminded(monitor, 70, CAUGHT.format(1), command="./other.sh") == ["fatal_error"]
    assert len(job.session.read()) == 1
    monitor.api.delete(f"/v1/feedback/{message.id}", headers=monitor.headers("ada"))
    assert reminded(monitor, 70, CAUGHT.format(1)) == ["fatal_error"]


def test_a_wrong_steer_is_not_repeated(monitor):
    monitor.configure(supervisor={"cooldown_s": 0, "min_events": 0})
    session = monitor.session()
    for _ in range(3):
        session.bash("./deploy.sh", "error: the lock is taken", 1)
    rate(monitor, session.read()[0])
    session.bash("./deploy.sh", "error: the lock is taken", 1)
    assert "failure_streak" not in session.causes()[1:]


def test_an_agent_rates_only_its_own_messages_and_each_rule_has_a_record(monitor):
    job = start(monitor)
    job.go_nan()
    (message,) = job.session.read()
    own = {"agent": job.session.id}
    assert (rate(monitor, message, agent="another"), rate(monitor, message, **own)) == (403, 200)
    assert monitor.api.get("/v1/feedback", headers=monitor.headers("ada")).json()[0]["by"] == "agent"
    assert (rate(monitor, message, "useful"), rate(monitor, message, **own)) == (200, 403)
    record = {"rule": "nan_loss", "told": 2, "useful": 1, "wrong": 0}  # It was told again, once it was no longer wrong.
    assert monitor.api.get("/v1/status", headers=monitor.headers("ada")).json()["rules"] == [record]
    assert 'runtend_rule_messages{outcome="useful",rule="nan_loss"} 1.0' in monitor.api.get("/metrics").text
