import json
import os
import socket
import time
from email.utils import formatdate

import pytest

from runtend.detect.memory.summary import Summary
from runtend.monitor.judges import configured_judge
from runtend.monitor.judges.consult import compose, consult
from runtend.protocol.judging import JOB_QUESTION, backoff
from runtend.protocol.settings import JudgeSettings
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
FLAGGED = {
    "error": {
        "code": 403,
        "message": "This model requires moderation, and your input was flagged",
        "metadata": {"reasons": ["violence"], "flagged_input": "kill the child: too long", "provider_name": "OpenAI"},
    }
}
NO_QUOTA = {"error": {"type": "insufficient_quota", "code": "insufficient_quota"}}


@pytest.mark.parametrize(
    "form",
    [
        "```json\n%s\n```",
        "```\r\n%s\r\n```\r\n",
        "```JSON %s```",
        "Here is my verdict:\n\n```json\n%s\n```\nI hope it helps.",
        '<think>Perhaps\n```json\n{"action": "stop"}\n```\n</think>\n\n%s',
        "No fault so far.</think>```json\n%s\n```",
        "%s",
    ],
)
def test_an_answer_is_read_inside_a_code_fence_and_after_thoughts(judge, form):
    reason = "it prints ``` and </think>"
    judge.answers(200, completion(form % json.dumps({"action": "remind", "next_check_s": 30, "reason": reason})))
    verdict = ask(judge.settings()).verdict
    assert (verdict.failure, verdict.action, verdict.reason) == (None, "remind", reason)


def test_the_schema_has_no_length_bound_and_a_long_reason_is_shortened_here(judge):
    judge.says("remind", reason="word " * 200)
    assert 200 < len(ask(judge.settings("openai")).verdict.reason) <= 300
    assert "maxLength" not in json.dumps(judge.requests[0][2])


@pytest.mark.parametrize(
    ("refuses", "cut_message", "first_calls"),
    [
        (["max_tokens", "temperature"], None, 2),
        (["temperature", "max_tokens"], None, 3),
        (["temperature"], None, 2),
        ([], {"content": None}, 2),
        ([], {"content": "<think>The loss"}, 2),
        ([], {"content": '{"reason', "reasoning_content": "The loss is falling."}, 2),
    ],
)
def test_a_reasoning_model_answers_the_first_check_and_later_ones_cost_one_call(
    judge, request, refuses, cut_message, first_calls
):
    judge.reasons(refuses, cut_message)
    settings = judge.settings("openai", model=request.node.name)
    assert [ask(settings).verdict.action for _ in range(2)] == ["continue", "continue"]
    assert len(judge.requests) == first_calls + 1


def test_the_default_claude_model_answers_one_call_without_thinking(judge):
    judge.is_claude()
    assert ask(judge.settings("anthropic")).verdict.action == "continue"
    ((_, _, body),) = judge.requests
    assert (body["model"], body["thinking"]) == ("claude-haiku-5-5", {"type": "disabled"})


# The API's own words, from the page that `is_claude` names and from the guide to migrating to Sonnet 5.5.
SONNET_SAYS = (
    'To turn thinking off on this model, send "thinking": {"type": "between_tools"} instead of {"type": "disabled"}.'
)
OPUS_SAYS = (
    '"thinking.type.disabled" is not supported for this model. '
    'Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.'
)


@pytest.mark.parametrize(
    ("model", "says", "accepts", "thinking", "effort"),
    [
        ("claude-sonnet-5-5", SONNET_SAYS, ["between_tools"], {"type": "between_tools"}, None),
        ("claude-opus-5-5", OPUS_SAYS, [], None, "low"),
    ],
    ids=["sonnet", "opus"],
)
def test_a_claude_model_that_refuses_disabled_thinks_as_little_as_it_can(judge, model, says, accepts, thinking, effort):
    judge.is_claude(says, accepts)
    settings = judge.settings("anthropic", model=model)
    assert [ask(settings).verdict.action for _ in range(2)] == ["continue", "continue"]
    _, _, (_, _, body) = judge.requests
    assert (body.get("thinking"), body["output_config"].get("effort")) == (thinking, effort)
    assert body["output_config"]["format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("anthropic", {"content": [], "stop_reason": "refusal"}),
        ("openai", {"choices": [{"message": {"content": None, "refusal": "I cannot"}, "finish_reason": "stop"}]}),
        ("deepseek", completion("", "content_filter")),
    ],
)
def test_a_refusal_is_named_as_one_and_is_not_sent_again(judge, provider, body):
    judge.answers(200, body)
    verdict = ask(judge.settings(provider)).verdict
    assert (verdict.action, verdict.outage, len(judge.requests)) == ("unsure", "passing", 1)
    assert "declined" in verdict.failure


def test_a_model_that_never_stops_thinking_is_named_after_one_more_try(judge):
    judge.answers(200, completion("", "length"))
    assert "thinking" in ask(judge.settings("openai", model="endless")).verdict.failure
    assert len(judge.requests) == 2


def test_a_reasoning_model_writes_lessons_within_the_budget(monitor, judge):
    judge.answers(200, completion('```json\n{"fixes": [], "notes": []}\n```'))
    judge.reasons(["max_tokens"])
    settings = JudgeSettings(**judge.settings("openai", model="writer"))
    writer = configured_judge(settings)
    allowance = monitor.store.spending.allowance("ada", settings, writer.fingerprint)
    assert compose(writer, allowance, "Summarise", "text", Summary) == (Summary(fixes=[], notes=[]), 320)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azure_gets_its_api_version_last_and_the_key_in_its_own_header(judge, ending):
    base_url = f"{judge.url}/openai/deployments/small{ending}?api-version=2024-10-21"
    assert ask(judge.settings("openai", base_url=base_url)).verdict.action == "continue"
    ((path, headers, _),) = judge.requests
    assert (path, headers["api-key"]) == ("/openai/deployments/small/chat/completions?api-version=2024-10-21", KEY)


@pytest.mark.parametrize(("status", "body", "paused"), [(403, FLAGGED, False), (429, NO_QUOTA, True)])
def test_an_empty_quota_pauses_everyone_and_one_jobs_flagged_output_nobody(monitor, judge, status, body, paused):
    settings = JudgeSettings(**judge.settings("openai"))
    asked = configured_judge(settings)
    judge.answers(status, body)
    for user in ("ada", "bob"):
        allowance = monitor.store.spending.allowance(user, settings, asked.fingerprint)
        verdict = consult(asked, allowance, JOB_QUESTION, lambda _: "| step", 0, time.time).verdict
        judge.says("continue")
    assert verdict.action == ("unsure" if paused else "continue")


@pytest.mark.parametrize("in_compose", [True, False])
def test_a_judge_on_localhost_that_compose_cannot_reach_names_the_address_to_use(monkeypatch, tmp_path, in_compose):
    if in_compose:
        monkeypatch.setenv("RUNTEND_SECRETS", str(tmp_path))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
    failure = ask({"provider": "openai", "base_url": f"http://127.0.0.1:{port}/v1"}).verdict.failure
    assert ("host.docker.internal" in failure) == in_compose


@pytest.mark.parametrize(
    ("status", "body", "outage", "named"),
    [
        (200, completion(""), "passing", "empty"),
        (200, completion(None), "passing", "empty"),
        (200, completion(GOOD, "length"), "passing", "cut short"),
        (200, completion(GOOD[:20]), "passing", "not valid"),
        (200, completion(GOOD.replace("continue", "proceed")), "passing", "action"),
        (200, completion(GOOD.replace("60", "45")), "passing", "next_check_s"),
        (200, completion(f"```\n{GOOD}\n```\nor\n```\n{GOOD}\n```"), "passing", "not valid"),
        (200, completion(f"<think>\n```json\n{GOOD}\n```"), "passing", "not valid"),
        (200, {"error": {"code": 502, "message": "the model is down"}}, "passing", "overloaded"),
        (200, FLAGGED, "passing", "moderation"),
        (403, FLAGGED, "passing", "moderation"),
        (400, {"error": {"code": "content_filter", "param": "prompt"}}, "passing", "moderation"),
        (429, NO_QUOTA, "lasting", "used up"),
        (429, {"error": {"code": "project_spend_limit_exceeded"}}, "lasting", "used up"),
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
