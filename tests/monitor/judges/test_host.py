"""The monitor's and the link's halves of asking a host's model, and when any judge is asked."""

import pytest

from runtend.link.sessions.host_judge import Answerer, Written
from runtend.protocol.judging import HostQuestion
from runtend.protocol.messages import Poll
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.text.secrets import Redactor
from tests.support.waiting import eventually

VERDICT = '{"action": "continue", "next_check_s": 10, "reason": "token=abcdef123456 is fine"}'


class AnsweringLink:
    """A link that answers at once."""

    def __init__(self, monitor, **spec):
        self.monitor, self.session = monitor, monitor.session(host_judges=True)
        self.job = self.session.watch(judge_to=self.session.id, **spec)
        self.asked, self.began = [], monitor.now

    def questions(self):
        return self.monitor.store.outbox.collect("ada", Poll(sessions=[self.session.id])).questions

    def answer(self, question, action="continue", user="ada", **answer):
        answer = answer or {"reply": {"action": action, "next_check_s": 10, "reason": "so it looks"}, "tokens": 700}
        sent = self.monitor.api.post(
            "/v1/answers", json={"id": question.id, **answer}, headers=self.monitor.headers(user)
        )
        self.monitor.work()
        return sent.json()["taken"]

    def run(self, seconds, line=lambda t: f"step={t} loss={2 - t / 1e4}", step=10):
        """When each question came."""
        before = len(self.asked)
        for _ in range(seconds // step):
            if text := line(int(self.monitor.now - self.began)):
                self.job.log(text)
            self.monitor.advance(step, step=step)
            for question in self.questions():
                self.asked.append((self.monitor.now - self.began, question.evidence))
                self.answer(question)
        return [at for at, _ in self.asked[before:]]


def test_the_verdict_comes_back_once_and_only_from_its_own_user(monitor):
    host = AnsweringLink(monitor, automatic=True)
    host.job.log("setting 1: 0.50")
    monitor.advance(10)
    (question,) = host.questions()
    assert (host.questions(), host.answer(question, "remind", user="bob")) == ([], False)
    assert (host.answer(question, "remind"), host.answer(question, "remind")) == (True, False)
    assert "the host judge advises a look" in host.session.read("reminder")[0].summary
    assert monitor.store.spending.today("ada", by_host=True).tokens == 700


def test_a_slow_host_gives_one_notice_and_its_late_answer_counts_for_nothing(monitor):
    host = AnsweringLink(monitor)
    monitor.advance(10)
    (question,) = host.questions()
    host.job.work(300)
    assert not host.answer(question, "remind")
    host.job.go_nan()
    assert host.session.causes() == ["judge_failing", "nan_loss"]


def test_the_teams_setting_spends_nobodys_allowance(monitor):
    monitor.configure(judge={"provider": "host"})
    job = monitor.watch()
    job.work(60)
    assert job.status()["checks"][0]["verdict"]["by"] == "rules"


def test_a_steady_job_is_asked_about_at_growing_intervals(monitor):
    host = AnsweringLink(monitor)
    assert (len(host.run(3600, step=20)), len(host.run(3600, step=20))) == (6, 2)


@pytest.mark.parametrize(
    ("line", "purpose", "shown"),
    [
        (lambda t: "falling back to random labels" if t == 900 else f"step={t} loss=1.{t % 7}", "", "random labels"),
        (lambda t: f"step={t} loss={2 - t / 500 if t < 900 else 3}", "", "loss=3"),
        (lambda t: f"step={t} loss=1.{t % 7}" * (t < 900), "", "Last output"),
        (lambda t: f"step={t} acc={0.61 if t < 900 else 0.59}", "tell me if accuracy drops below 0.6", "acc=0.59"),
    ],
    ids=["an unseen line", "a trend that turns", "progress that stops", "the purpose's limit"],
)
def test_something_new_is_asked_about_within_a_minute(monitor, line, purpose, shown):
    host = AnsweringLink(monitor, purpose=purpose)
    host.run(900, line)
    assert host.run(60, line)
    assert shown in host.asked[-1][1]


def test_a_long_stretch_that_changes_no_file_is_a_question_and_never_a_steer_by_itself(monitor):
    host, alone = AnsweringLink(monitor), monitor.session()
    host.job.end(exit_code=0)
    alone.explore(70)
    host.session.explore(30)
    (question,) = host.questions()
    host.answer(question, "remind")
    assert (alone.causes(), host.session.causes("steer")) == ([], ["long_stretch"])


def test_the_evidence_can_be_made_larger(monitor):
    sizes = []
    for chars in (3000, 16_000):
        monitor.configure(judge={"evidence_chars": chars})
        host = AnsweringLink(monitor)
        host.job.log(*(f"{word * 3} " * (n + 9) for n, word in enumerate(map(chr, [*range(97, 123), *range(65, 91)]))))
        monitor.advance(10)
        sizes.append(len(host.questions()[0].evidence))
    assert sizes[0] <= 3000 < 6000 < sizes[1]


@pytest.mark.parametrize(
    ("judge", "text", "failures"),
    [
        ({"provider": "host", "host_daily_calls": 1}, f"```json\n{VERDICT}\n```", [None, "budget"]),
        ({"provider": "host"}, "the contents of a file", ["invalid"]),
        ({}, VERDICT, ["not_allowed"]),
    ],
)
def test_the_link_keeps_its_own_budget_and_returns_only_a_verdict(tmp_path, judge, text, failures):
    sent, settings = [], Settings.model_validate({"judge": judge})

    class Client:
        def answer(self, answer):
            sent.append(answer.model_dump())

    for count in range(len(failures)):  # Each is another link.
        answerer = Answerer(lambda *_: Written(text), Client(), Home(tmp_path), lambda: settings, Redactor())
        answerer.take(HostQuestion(id="q", about="job", evidence="| a line", timeout_s=5))
        eventually(lambda count=count: len(sent) > count)
    assert [None if answer["reply"] else answer["failure"] for answer in sent] == failures
    assert not any(words in str(sent) for words in ("abcdef123456", "contents"))


def test_anthropics_api(monitor, judge):
    message = {"content": [{"type": "text", "text": VERDICT}], "stop_reason": "end_turn", "model": "small"}
    judge.answers(200, message | {"usage": {"input_tokens": 600, "output_tokens": 30}})
    monitor.configure(judge=judge.settings("anthropic"))
    job = monitor.watch()
    job.work(10)
    ((path, headers, body),) = judge.requests
    assert (path, "x-api-key" in headers, "Authorization" in headers) == ("/v1/messages", True, False)
    assert (body["output_config"]["format"]["type"], job.status()["judge_tokens"]) == ("json_schema", 630)
    judge.answers(200, message | {"stop_reason": "max_tokens"})
    job.work(10)
    assert "cut short" in job.status()["checks"][0]["verdict"]["failure"]
