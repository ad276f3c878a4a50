from concurrent.futures import ThreadPoolExecutor

import pytest

from runtend.monitor.judges.failures import JudgeError
from runtend.protocol.settings import JudgeSettings


def test_two_failures_give_one_notice_per_session_and_recovery_one_while_rules_carry_on(monitor, judge):
    monitor.configure(judge=judge.settings(timeout_s=0.1))
    judge.drips()
    job = monitor.watch()
    job.session.watch().log("a second job")
    job.work(10)
    assert (job.session.read(), job.status()["health"]) == ([], "judge_failing")
    job.work(60)
    (notice,) = job.session.read()
    assert "judge.timeout_s" in notice.summary
    assert 2 <= job.status()["consecutive_failures"] <= 4
    job.go_nan()
    monitor.configure(judge=judge.settings())
    judge.says("continue")
    job.work(200)
    assert job.session.causes() == ["judge_failing", "nan_loss", "judge_failing"]
    assert job.status()["consecutive_failures"] == 0


@pytest.mark.parametrize(("status", "body", "calls"), [(401, {}, 1), (402, {}, 1), (403, "<html>", 3)])
def test_only_a_failure_that_all_would_share_pauses_all(monitor, judge, status, body, calls):
    judge.answers(status, body)
    jobs = [monitor.watch() for _ in range(3)]
    monitor.advance(10)
    assert len(judge.requests) == calls
    monitor.advance(15)
    assert all(f"HTTP {status}" in job.session.read()[0].summary for job in jobs)


def test_a_suspicion_does_not_cut_a_backoff_short(monitor, judge):
    judge.answers(429, {}, {"Retry-After": "120"})
    job = monitor.watch()
    job.work(10)
    job.go_nan()
    job.work(110)
    assert len(judge.requests) == 1
    job.work(20)
    assert len(judge.requests) == 2


def test_unchanged_evidence_is_not_sent_again_before_the_longest_interval(monitor, judge):
    job = monitor.watch(service=True)
    job.log("listening")
    monitor.advance(600, step=10)
    assert len(judge.requests) == 1
    monitor.advance(10)
    assert len(judge.requests) == 2
    job.work(70)
    assert len(judge.requests) == 3


def test_an_outage_of_the_link_and_its_backlog_cost_one_call(monitor, judge):
    job = monitor.watch()
    job.session.online = False
    job.work(900)
    before = len(judge.requests)
    job.session.reconnect()
    monitor.advance(5, step=1)
    assert (before, len(judge.requests)) == (1, 2)


@pytest.mark.parametrize("budget", [{"user_daily_calls": 2}, {"user_daily_tokens": 1700}])
def test_a_spent_budget_gives_one_notice_spares_teammates_and_ends_with_the_day(monitor, judge, budget):
    monitor.configure(judge=judge.settings(**budget))
    job = monitor.watch(service=True)
    job.work(400)
    job.go_nan()
    assert job.session.causes() == ["judge_budget", "nan_loss"]
    assert next(iter(budget)) in job.session.read()[0].summary
    calls = len(judge.requests)
    spent = monitor.api.get("/v1/status", headers=monitor.headers("ada")).json()["judge"]["user_today"]
    assert spent == {"calls": calls, "tokens": 320 * calls}
    monitor.session("bob").watch().work(10)
    assert len(judge.requests) == calls + 1
    monitor.now += 24 * 3600
    job.log("a new day")
    monitor.advance(5)
    assert job.session.causes("notice") == ["judge_budget", "judge_budget"]


@pytest.mark.parametrize("budget", [{"daily_calls": 10}, {"daily_tokens": 1000}])
def test_the_teams_budget_holds_under_concurrent_workers(monitor, budget):
    def call(number):
        try:
            monitor.store.spending.allowance(f"user{number}", JudgeSettings(**budget), "mark").reserve(100)
        except JudgeError:
            return False
        return True

    with ThreadPoolExecutor(8) as workers:
        assert sum(workers.map(call, range(40))) == 10


def test_the_rate_limiter_puts_checks_off_without_failing_them(monitor, judge):
    monitor.configure(judge=judge.settings(calls_per_minute=6))
    jobs = [monitor.watch() for _ in range(5)]
    monitor.advance(30, step=1)
    assert len(judge.requests) == 3
    monitor.advance(40, step=1)
    assert len(judge.requests) <= 7
    monitor.advance(130, step=1)  # A stall is news, so second checks compete with first ones.
    assert [(job.status()["checks_made"] > 0, job.session.read()) for job in jobs] == [(True, [])] * 5
