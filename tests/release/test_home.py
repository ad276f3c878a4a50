"""A home that a release wrote opens whole, and its work carries on.

Most tests run twice: on a home that the release writes now, with real processes, and on the saved dump of one, which
needs no history.
"""

import subprocess
from types import SimpleNamespace

import fakeredis
import httpx
import pytest
from filelock import FileLock

from tests.release import saved
from tests.release.agent import RELEASES_LINK, Agent, append
from tests.release.answers import lost
from tests.release.monitors import Restored, Running
from tests.release.use import FAILING_CALL, PATHS, SETTINGS, WATCHES, fixed, steps, use
from tests.support.machine import RUNTEND, Machine
from tests.support.release import RELEASES, install
from tests.support.scenario import Scenario

pytestmark = pytest.mark.xdist_group("release-home")


@pytest.fixture(scope="module", params=RELEASES)
def commit(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(commit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    release = install(commit, folder / "release")
    with release.machine(folder) as machine:
        machine.configure(SETTINGS)
        monitor = Running(machine, behind_s=600)
        watch_a_log(monitor, release)
        tokens = use(monitor)
        answers = {path: monitor.call("GET", path) for path in PATHS}

        (launching,) = machine.home.glob("machines/*/monitor/launch.lock")
        with FileLock(launching):  # So that no link starts a monitor meanwhile.
            assert machine.spawn([RUNTEND, "down"]).finish() == 0
            with pytest.raises(httpx.TransportError):
                monitor.request("GET", "/livez")
            machine.call("run", "--purpose=spooled", "--", "sh", "-c", "echo written with the monitor down; exit 3")
            release.upgrade()

        monitor = Running(machine, behind_s=300)
        monitor.token = tokens["local"]
        opened = {path: monitor.call("GET", path) for path in PATHS}
        yield SimpleNamespace(monitor=monitor, tokens=tokens, answers=answers, opened=opened, python=release.python)


def watch_a_log(monitor, release):
    log = monitor.machine.folder / "agent.log"
    log.touch()
    agent = Agent(monitor.machine, release.python, "agent", link=RELEASES_LINK)
    agent.call("watch_job", purpose="train", log_paths=[str(log)])
    append(log, steps(0, 10))
    (watch,) = monitor.when("/v1/sessions/agent", lambda status: status["watches"])["watches"]
    monitor.when(f"/v1/watches/{watch['id']}", lambda status: len(status["tail"]) == 10)
    agent.leave()


@pytest.fixture(params=["written now", "saved"])
def home(request, commit, tmp_path):
    if request.param == "written now":
        return request.getfixturevalue("upgraded")
    stored = saved.load(commit, "stored")
    monitor = Restored(
        Scenario(fakeredis.FakeRedis(decode_responses=True, server=fakeredis.FakeServer()), tmp_path), stored
    )
    (tmp_path / "runtend.toml").write_text(SETTINGS)
    opened = {path: monitor.call("GET", path) for path in PATHS}
    return SimpleNamespace(monitor=monitor, tokens=stored["tokens"], answers=stored["answers"], opened=opened)


def reminders(watch):
    return [(message["cause"], message["receipt"]) for message in watch["messages"] if message["kind"] == "reminder"]


def test_the_monitor_answers_as_the_release_did(home):
    for path, answer in home.answers.items():
        assert lost(answer, home.opened[path], path) == []


def test_a_running_watch_goes_on_and_its_trouble_is_told(home):
    watch = home.monitor.log("healthy", steps(10, 10))
    assert (watch["health"], reminders(watch), watch["tail"]) == ("ok", [], steps(0, 20))
    home.monitor.log("healthy", ["FlexNet Licensing error: -4"])  # The signature in the release's settings file.
    home.monitor.send(*[{"type": "heartbeat", "watch": "healthy"}] * 15)
    (message,) = home.monitor.until(lambda: home.monitor.mail("of-healthy"))
    assert message["summary"] == "no licence is free"


def test_an_open_incident_is_not_told_twice_and_can_recover(home):
    watch = home.monitor.log("failing", steps(18, 20, "nan"))
    assert (watch["health"], reminders(watch)) == ("trouble", [("nan_loss", "seen")])
    home.monitor.log("failing", steps(38, 90))
    watch = home.monitor.when("/v1/watches/failing", lambda status: status["health"] == "ok")
    assert [(incident["kind"], incident["open"]) for incident in watch["incidents"]] == [("nan_loss", False)]
    assert (reminders(watch), home.monitor.mail("of-failing")) == ([("nan_loss", "seen")], [])


def test_an_unseen_message_is_delivered_until_it_is_seen(home):
    (queued,) = home.answers["/v1/watches/unseen"]["messages"]
    home.monitor.log("unseen", steps(18, 5, "nan"))
    (message,) = home.monitor.until(lambda: home.monitor.mail("of-unseen"))
    assert (message["id"], message["text"]) == (queued["id"], queued["text"])
    home.monitor.see(message)
    assert home.monitor.mail("of-unseen") == []


def test_a_mute_still_silences_its_watch(home):
    home.monitor.log("muted", steps(10, 8, "nan"))
    assert reminders(home.monitor.when("/v1/watches/muted", reminders)) == [("nan_loss", "muted")]


def test_a_loop_that_began_under_the_release_is_steered(home):
    assert home.answers["/v1/sessions/looping"]["messages"] == []
    home.monitor.act("looping", [FAILING_CALL] * 2)  # Too few on their own.
    (message,) = home.monitor.until(lambda: home.monitor.mail("looping"))
    assert message["kind"] == "steer"


def test_a_session_that_the_release_steered_keeps_its_cooldown(home):
    supervision = home.monitor.act("steered", [FAILING_CALL] * 15)["supervision"]
    assert (len(supervision["steers"]), supervision["steers_left"], home.monitor.mail("steered")) == (1, 6, [])


def test_a_shared_lesson_is_found_with_a_members_token(home):
    (lesson,) = home.monitor.call("POST", "/v1/lessons/search", {"query": "No module named yaml"}, home.tokens["ada"])
    assert lesson["steps"] == ["pip install pyyaml"]


@pytest.mark.parametrize("repository", ["git.example.com/client/shop", ""])
def test_a_name_that_the_release_shared_does_not_share_a_new_lesson(home, repository):
    name = f"client-{len(repository)}"
    opened = {"type": "session", "session": name, "host": "dsh", "supervised": True, "cwd": "/client/shop"}
    home.monitor.send(opened | {"project": "shop", "repository": repository})
    home.monitor.act(name, fixed("secret"))
    home.monitor.send({"type": "harvest", "session": name})
    home.monitor.when(f"/v1/sessions/{name}", lambda status: status["supervision"]["lessons"])
    seen = home.monitor.call("GET", "/v1/lessons/page", token=home.tokens["ada"])["lessons"]
    assert [lesson["steps"] for lesson in seen] == [["pip install pyyaml"]]


def test_a_release_of_format_2_refuses_todays_data(tmp_path):
    """It would share every repository whose folder has a name that was once shared."""
    release = install("9043965", tmp_path / "release")
    with Machine(tmp_path) as machine:
        assert machine.call("status").returncode == 0
        machine.local.stop()
        old = machine.spawn([release.runtend, "up"])
        assert old.finish() == 1
        assert "the stored data has format" in old.stderr


def test_a_token_gains_no_rights(home):
    statuses = {
        name: home.monitor.request("GET", "/v1/tokens", token=token).status_code for name, token in home.tokens.items()
    }
    assert statuses == {"local": 200, "ada": 403, "revoked": 401}


def test_a_token_of_the_release_is_told_from_a_new_one_and_its_member_keeps_everything(home):
    """The name `local` has all the release's data."""
    before = {token["id"] for token in home.answers["/v1/tokens"]}
    made = home.monitor.call("POST", "/v1/tokens", {"name": "local", "label": "desktop"})
    assert made["in_use"]["jobs"] >= len(WATCHES)
    assert made["in_use"]["personal_settings"]
    assert home.monitor.call("GET", "/v1/preferences", token=made["token"]) == home.answers["/v1/preferences"]
    home.monitor.call("GET", "/v1/status", token=home.tokens["ada"])
    listed = {token["id"]: token for token in home.monitor.call("GET", "/v1/tokens")}
    (adas,) = [token for token in listed.values() if token["name"] == "ada"]
    assert (adas["label"], bool(adas["last_used_at"]), listed[made["id"]]["label"]) == ("", True, "desktop")
    home.monitor.call("DELETE", f"/v1/tokens/{made['id']}")
    assert {token["id"] for token in home.monitor.call("GET", "/v1/tokens")} >= before


def test_the_monitors_own_token_from_the_release_cannot_be_revoked(upgraded):
    (own,) = [token["id"] for token in upgraded.monitor.call("GET", "/v1/tokens") if token["own"]]
    assert own in [token["id"] for token in upgraded.answers["/v1/tokens"]]
    assert upgraded.monitor.request("DELETE", f"/v1/tokens/{own}").status_code == 409


def test_a_spool_that_the_release_left_is_sent(upgraded):
    def spooled(overview):
        return [watch["id"] for watch in overview["watches"] if watch["purpose"] == "spooled" and watch["outcome"]]

    (name,) = spooled(upgraded.monitor.when("/v1/status", spooled))
    watch = upgraded.monitor.machine.status(name)
    assert (watch["exit_code"], watch["tail"]) == (3, ["written with the monitor down"])


def test_a_resumed_session_reads_its_log_on_from_where_the_release_stopped(upgraded):
    monitor = upgraded.monitor
    append(monitor.machine.folder / "agent.log", steps(10, 8, "nan"))
    assert "step=10 loss=nan" in Agent(monitor.machine, upgraded.python, "agent").read("reminder")
    (watch,) = monitor.call("GET", "/v1/sessions/agent")["watches"]
    assert monitor.call("GET", f"/v1/watches/{watch['id']}")["tail"] == steps(0, 10) + steps(10, 8, "nan")


def test_the_releases_python_finds_none_of_todays_code(commit, tmp_path):
    """Otherwise the tests above would compare today's code with itself."""
    release = install(commit, tmp_path / "release")
    for name in ("runtend", "runtend.tasks", "runtend.workers"):
        finding = f"import {name} as package; print(*package.__path__)"
        found = subprocess.check_output([release.python, "-P", "-c", finding], text=True)
        assert found.strip() == str(release.site / name.replace(".", "/"))
