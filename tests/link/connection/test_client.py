"""The typed client, against the monitor's real routes."""

import inspect
import json

import pytest

from runtend.detect.all_rules import kinds_to_mute
from runtend.errors import NotFoundError, RefusedError, UnreachableError
from runtend.link.connection.client import Client
from runtend.link.connection.login import Login
from runtend.link.connection.target import team_target
from runtend.protocol.client import ApiResponse, MonitorApi
from runtend.protocol.events import Said, SessionOpened
from runtend.protocol.filters import Filter, SessionFilter, WatchFilter
from runtend.protocol.judging import HostAnswer
from runtend.protocol.lessons import Lesson
from runtend.protocol.messages import Poll
from runtend.protocol.model import as_json
from runtend.protocol.overrides import Preferences
from runtend.protocol.settings import Settings
from runtend.system.home import Home


def client_of(monitor, change=lambda answer: answer):
    """Ada's client. `change` stands for what a newer monitor would add to its answers."""
    headers = monitor.headers("ada", admin=True) | {"Content-Type": "application/json"}

    def send(request):
        response = monitor.api.request(request.method, request.path, content=request.body, headers=headers)
        if not response.content:
            return ApiResponse(response.status_code, b"")
        return ApiResponse(response.status_code, json.dumps(change(response.json())).encode())

    return MonitorApi("the monitor", send)


def use_the_links_calls(client, monitor, job):
    client.ping()
    opened = SessionOpened(seq=1, at=monitor.now, session="sent", host="test")
    stray = Said(seq=2, at=monitor.now, session="unknown", type="user_message")
    events = [event.model_dump_json().encode() for event in (opened, stray)]
    assert client.send_batch("spool", events, backlog=False).unknown_sessions == ["unknown"]
    assert [message.cause for message in client.poll(Poll(sessions=[job.session.id])).messages] == ["nan_loss"]
    client.answer(HostAnswer(id="too-late"))
    assert not client.has_concluded(job.id)


def use_status(client, job):
    assert client.user() == "ada"
    assert [watch.id for watch in client.overview(finished=1).watches] == [job.id]
    assert client.watch(job.id).health == "trouble"
    assert client.session(job.session.id).watches[0].id == job.id
    assert client.find_watches(WatchFilter(query="train & test")).total == 1
    assert client.find_watches(WatchFilter(state="failed")).total == 0
    assert client.find_sessions(SessionFilter(owner="ada", limit=1)).total == 2
    assert not client.reminding(job.session.id).muted
    client.mark_session_seen(job.session.id)
    assert client.session(job.session.id).seen
    client.mark_watch_seen(job.id)
    assert client.watch(job.id).seen
    assert job.id in [watch.id for watch in client.glance().watches]


def use_ratings_and_mutes(client, job):
    name = job.session.pending()[0].id
    assert client.message(name).watch == job.id
    assert client.rate(name, useful=True, agent=job.session.id).by == "agent"
    assert client.rate(name, useful=False).rating == "wrong"
    assert client.ratings() == [client.undo_rating(name)]
    assert [(mute.rule, mute.id) for mute in client.mute(60, rule="nan_loss", id=job.id)] == [("nan_loss", job.id)]


def use_lessons(client, monitor):
    lesson = Lesson(id="one", owner="ada", obstacle="No module named yaml", evidence="ok", project="shop", at=1)
    monitor.store.lessons.add("ada", [lesson])
    assert [found.id for found in client.lessons(limit=1)] == ["one"]
    assert [found.id for found in client.search_lessons("yaml")] == ["one"]
    assert client.find_lessons(Filter(project="shop")).total == 1
    client.forget_lesson("one")
    assert client.lessons(limit=1) == []
    client.share("example.com/acme/app", shared=True)
    assert [project.id for project in client.projects() if project.shared] == ["example.com/acme/app"]


def use_preferences(client, monitor):
    monitor.configure(escalation={"destinations": {"chat": "json://127.0.0.1/hook"}})
    client.set_preferences(Preferences(escalation=["chat"]))
    assert client.preferences().escalation == ["chat"]
    assert [(place.name, place.picked) for place in client.destinations()] == [("chat", True)]
    assert client.try_destinations(send=False, only="chat") == {"chat": None}
    assert client.try_judge().by == "rules"


def use_tokens(client):
    assert client.new_login_code()
    made = client.create_token("bob", label="laptop")
    assert [token.label for token in client.tokens() if token.id == made.id] == ["laptop"]
    assert [token.name for token in client.revoke_tokens(made.id)] == ["bob"]
    client.create_token("bob")
    assert client.holdings("bob").tokens == 1
    assert client.start_afresh("bob", confirm="bob").had.tokens == 1


class Recording:
    def __init__(self, client):
        self._client = client
        self.used = set()

    def __getattr__(self, name):
        self.used.add(name)
        return getattr(self._client, name)


def test_every_method_works_against_the_real_routes(monitor):
    job = monitor.watch(purpose="train & test")
    job.go_nan()
    client = Recording(client_of(monitor))
    use_the_links_calls(client, monitor, job)
    use_status(client, job)
    use_ratings_and_mutes(client, job)
    use_lessons(client, monitor)
    use_preferences(client, monitor)
    use_tokens(client)
    client.dismiss_watch(job.id)
    monitor.advance(1)
    assert client.watch(job.id).outcome == "detached"
    assert client.forget_baselines() == 0
    assert client.forget_session(job.session.id).watches == 1

    methods = {name for name, _ in inspect.getmembers(MonitorApi, inspect.isfunction) if not name.startswith("_")}
    assert client.used == methods


def test_json_is_what_the_monitor_sent_even_with_a_newer_monitors_fields(monitor):
    def newer(answer):
        del answer["unnoticed"]  # Nor is a default filled in for an older monitor.
        answer["sources"][0]["colour"] = {"of": ["the future"]}
        return answer | {"weather": None}

    job = monitor.watch()
    job.go_nan()
    watch = client_of(monitor, newer).watch(job.id)
    assert watch.health == "trouble"
    assert json.dumps(as_json(watch)) == json.dumps(newer(job.status()))


def test_the_monitor_names_what_is_wrong_with_a_persons_input(monitor):
    client = client_of(monitor)
    with pytest.raises(RefusedError, match="name: String should match pattern"):
        client.create_token("no spaces")
    with pytest.raises(NotFoundError, match="no watch with this id"):
        client.watch("é?#")


def test_a_refusal_that_lists_every_kind_of_trouble_is_shown_whole():
    detail = f"rules: {', '.join(kinds_to_mute(Settings()))}"
    refusal = ApiResponse(404, json.dumps({"detail": detail}).encode())
    with pytest.raises(NotFoundError, match=detail):
        MonitorApi("the monitor", lambda _: refusal).mute(60, rule="bogus")


@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (200, b"<html>Sign in to the hotel's network</html>", UnreachableError, "not runtend's"),
        (200, b"{}", UnreachableError, "not runtend's"),
        (502, b"Bad Gateway", UnreachableError, "not runtend's"),
        (429, b'{"detail": "slow down"}', UnreachableError, "slow down"),
        (401, b'{"detail": "unknown token"}', RefusedError, "unknown token"),
    ],
)
def test_an_unusable_answer_says_whether_to_ask_again(status, body, error, words):
    with pytest.raises(error, match=words):
        MonitorApi("the monitor", lambda _: ApiResponse(status, body)).overview()


def test_a_refusal_never_repeats_the_token(tmp_path):
    def refuse(method, url, headers, body, timeout_s):
        return 401, json.dumps({"detail": f"cannot accept {headers['Authorization']}"}).encode()

    target = team_target(Home(tmp_path), Login("http://127.0.0.1:1", "chosen-by-an-admin"))
    with pytest.raises(RefusedError, match=r"cannot accept Bearer \[your token\] \(401\)"):
        Client(target, refuse).ping()
