import json
import os
import time
from email.utils import formatdate

import pytest

from runtend.core.judging import JOB_QUESTION, backoff
from runtend.core.settings import JudgeSettings
from runtend.judges import configured_judge
from runtend.judges.consult import consult
from tests.support.judge_server import KEY, completion


def ask(settings, evidence="Purpose: train\n" + "| step\n" * 300):
    judge = configured_judge(JudgeSettings(**settings))
    return consult(judge, None, JOB_QUESTION, lambda limit: evidence[:limit], 0, time.time)


def test_a_key_in_the_environment_switches_nothing_on(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    assert configured_judge(JudgeSettings()) is None


def test_deepseek_is_asked_for_json_without_thinking(judge, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    judge.says("remind", 60, reason=f"it stalled, says {KEY}")
    verdict = ask(judge.settings(api_key=None)).verdict
    assert (verdict.action, verdict.next_check_s, verdict.tokens) == ("remind", 60, 320)
    assert verdict.reason == "it stalled, says [redacted]"
    ((path, headers, body),) = judge.requests
    assert (path, headers["Authorization"], body["model"]) == ("/chat/completions", f"Bearer {KEY}", "deepseek-flash")
    assert (body["thinking"], body["response_format"]) == ({"type": "disabled"}, {"type": "json_object"})
    assert "json" in body["messages"][0]["content"]


def test_an_openai_server_gets_a_schema_and_no_key_unless_one_is_named(judge, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert ask({"provider": "openai", "base_url": f"{judge.url}/v1/"}).verdict.action == "continue"
    ((path, headers, body),) = judge.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", None)
    assert body["response_format"]["type"] == "json_schema"


def test_jev_gets_two_questions_and_gives_scores_but_no_reason(judge):
    judge.says("stop", 300, score=0.7)
    verdict = ask(judge.settings("jev")).verdict
    assert (verdict.action, verdict.next_check_s, verdict.scores["stop"], verdict.reason) == ("stop", 300, 0.7, "")
    ((path, _, body),) = judge.requests
    assert path == "/v1/systemone"
    assert {name: list(question["criteria"]) for name, question in body["questions"].items()} == {
        "action": ["continue", "remind", "stop", "unsure"],
        "next_check_s": ["10", "30", "60", "120", "300", "600"],
    }


GOOD = json.dumps({"action": "continue", "next_check_s": 60, "reason": ""})


@pytest.mark.parametrize(
    ("status", "body", "outage", "named"),
    [
        (200, completion(""), "passing", "empty"),
        (200, completion(None), "passing", "empty"),
        (200, completion(GOOD, "length"), "passing", "cut short"),
        (200, completion(GOOD[:20]), "passing", "not valid"),
        (200, completion(GOOD.replace("continue", "proceed")), "passing", "action"),
        (200, completion(GOOD.replace("60", "45")), "passing", "next_check_s"),
        (200, "\n\n", "passing", "not valid"),
        (200, " " * 300_000, "passing", "too long"),
        (401, {"error": f"{KEY} is wrong"}, "lasting", "key was rejected"),
        (402, {}, "lasting", "balance is empty"),
        (403, {"error": "no"}, "lasting", "permission"),
        (403, "<html>blocked</html>", "passing", "firewall"),
        (404, "", "lasting", "judge.base_url"),
        (400, {"detail": {"error_type": "max_tokens_exceeded"}}, "passing", "too large"),
        (422, {}, "lasting", "rejected"),
        (429, {}, "passing", "rate limit"),
        (529, {}, "passing", "overloaded"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_failure_is_named_and_is_never_continue(judge, status, body, outage, named):
    judge.answers(status, body)
    verdict = ask(judge.settings()).verdict
    assert (verdict.action, verdict.outage) == ("unsure", outage)
    assert named in verdict.failure
    assert KEY not in verdict.model_dump_json()


def test_a_missing_key_is_named_without_a_call(judge, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY", raising=False)
    assert "TYPESAFE_API_KEY" in ask(judge.settings("jev", api_key=None)).verdict.failure
    assert judge.requests == []


@pytest.mark.parametrize(
    "drip", [{}, {"opening": b"HTTP/1.0 200 OK\r\nX-Slow: ", "drop": b"a"}, {"opening": b"", "drop": b""}]
)
def test_the_deadline_holds_against_a_server_that_never_finishes(judge, drip):
    judge.drips(**drip)
    assert "judge.timeout_s" in ask(judge.settings(timeout_s=0.4)).verdict.failure


def test_an_oversize_request_is_shrunk_once_and_the_record_shows_what_was_sent(judge):
    accept = judge.reply
    judge.reply = lambda handler, body: handler.answer(413, "") if len(judge.requests) == 1 else accept(handler, body)
    check = ask(judge.settings())
    first, second = judge.evidence
    assert (check.verdict.action, check.evidence) == ("continue", second)
    assert len(second) <= len(first) / 2


@pytest.mark.parametrize("header", ["seconds", "milliseconds", "date"])
def test_retry_after_is_honoured(judge, header):
    forms = {
        "seconds": {"Retry-After": "900"},
        "milliseconds": {"retry-after-ms": "900000", "Retry-After": "1"},
        "date": {"Retry-After": formatdate(time.time() + 900, usegmt=True)},
    }
    judge.answers(429, {}, forms[header])
    assert 860 < ask(judge.settings()).verdict.next_check_s < 902


def test_backoff_doubles_with_jitter_up_to_ten_minutes():
    assert [backoff(failures, None, 0) for failures in (1, 2, 3, 7, 5000)] == [10, 20, 40, 600, 600]
    assert backoff(3, None, 0.5) == 30


@pytest.mark.skipif("JUDGE_URL" not in os.environ, reason="set JUDGE_URL to an OpenAI-compatible server to run this")
def test_a_real_model_server_gives_a_valid_verdict():
    settings = {"provider": "openai", "base_url": os.environ["JUDGE_URL"], "timeout_s": 300}
    verdict = ask(settings | {"model": os.environ.get("JUDGE_MODEL")}, "Purpose: train\n| step 9 loss=0.31").verdict
    assert (verdict.failure, bool(verdict.reason), verdict.tokens > 0) == (None, True, True)
