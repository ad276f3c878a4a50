"""Sharing reaches the repository that was chosen, and no other."""

import pytest

from runtend.monitor.store import keys
from runtend.protocol.lessons import Lesson
from runtend.text.normalising.words import clue
from tests.detect.memory.test_harvest import fix, harvest

OURS = "git.example.com/acme/app"
CLIENTS = "git.example.com/client/app"


def learn(monitor, module, **opened):
    session = monitor.session(**{"project": "app"} | opened)
    fix(session, module)
    return harvest(session)


def share(monitor, project, shared=True, **more):
    body = {"project": project, "shared": shared, **more}
    return monitor.api.put("/v1/sharing", json=body, headers=monitor.headers("ada"))


def seen_by_the_team(monitor, **wanted):
    page = monitor.api.get("/v1/lessons/page", params=wanted, headers=monitor.headers("bob")).json()
    return sorted(lesson["steps"][0].removeprefix("pip install ").removesuffix("-lib") for lesson in page["lessons"])


def steer(monitor):
    session = monitor.session("bob")
    session.fail()
    return session.read("steer")[0].text


@pytest.fixture
def namesakes(monitor):
    learn(monitor, "ours", repository=OURS)
    learn(monitor, "secret", repository=CLIENTS)


def test_a_name_shares_one_repository_and_not_a_later_namesake(monitor):
    learn(monitor, "ours", repository=OURS)
    assert share(monitor, "app").json() == ["app"]
    learn(monitor, "secret", repository=CLIENTS)
    learn(monitor, "hotfix", repository=OURS, project="second-clone")
    assert seen_by_the_team(monitor) == ["hotfix", "ours"]
    assert share(monitor, "app", False).json() == []
    assert seen_by_the_team(monitor) == []


@pytest.mark.usefixtures("namesakes")
def test_a_name_that_two_have_is_refused_with_the_choices(monitor):
    refusal = share(monitor, "app")
    assert refusal.status_code == 409
    assert refusal.json()["detail"].endswith(f"{OURS}, {CLIENTS}")
    assert seen_by_the_team(monitor) == []
    share(monitor, OURS)
    assert seen_by_the_team(monitor) == ["ours"]
    share(monitor, CLIENTS)
    assert seen_by_the_team(monitor, project=CLIENTS) == ["secret"]
    assert share(monitor, "app", False).status_code == 409
    share(monitor, CLIENTS, False)
    assert seen_by_the_team(monitor) == ["ours"]


def test_an_unknown_repository_is_shared_only_on_purpose(monitor):
    assert share(monitor, OURS).status_code == 404
    assert share(monitor, "app", new=True).status_code == 404
    assert share(monitor, OURS, new=True).json() == ["app"]
    learn(monitor, "ours", repository=OURS)
    assert seen_by_the_team(monitor) == ["ours"]


def test_a_lesson_is_stored_once_for_each_repository(monitor):
    learn(monitor, "yaml", repository=OURS)
    learn(monitor, "yaml", repository=OURS, project="second-clone")
    stored = learn(monitor, "yaml", repository=CLIENTS)
    assert sorted(lesson["repository"] for lesson in stored) == [OURS, CLIENTS]


def test_a_private_lesson_does_not_hide_a_shared_one_about_the_same_error(monitor):
    (shared,) = learn(monitor, "yaml", repository=OURS)
    share(monitor, OURS)
    learn(monitor, "yaml", repository=CLIENTS, name="private")
    assert f"ada's session {shared['session']} in" in steer(monitor)
    monitor.api.delete(f"/v1/lessons/{shared['id']}", headers=monitor.headers("ada"))
    assert "fixed before" not in steer(monitor)


def test_a_session_that_names_no_repository_is_known_by_machine_and_place(monitor):
    learn(monitor, "ours", machine="laptop", cwd="/home/ada/app")
    share(monitor, "app")
    learn(monitor, "below", machine="laptop", cwd="/home/ada/app/src")
    learn(monitor, "secret", machine="laptop", cwd="/home/ada/client/app")
    learn(monitor, "elsewhere", machine="clients-box", cwd="/home/ada/app")
    assert seen_by_the_team(monitor) == ["below", "ours"]


def test_a_repository_cannot_pass_for_a_folders_name(monitor):
    event = {"seq": 1, "at": 0, "type": "session", "session": "s", "host": "mine", "repository": "app"}
    answer = monitor.api.post("/v1/batches", json={"spool": "x", "events": [event]}, headers=monitor.headers("ada"))
    assert answer.status_code == 422


@pytest.mark.usefixtures("namesakes")
def test_a_former_members_repositories_stay_as_they_were_shared(monitor):
    share(monitor, OURS)
    lead = monitor.headers("lead", admin=True)
    monitor.api.delete("/v1/members/ada?confirm=ada", headers=lead)
    token = monitor.api.post("/v1/tokens", json={"name": "ada"}, headers=lead).json()["token"]
    assert seen_by_the_team(monitor) == ["ours"]
    assert monitor.api.get("/v1/projects", headers={"Authorization": f"Bearer {token}"}).json() == []


class TestLessonsThatHaveOnlyAFoldersName:
    @pytest.fixture(autouse=True)
    def _stored_in_format_2(self, monitor):
        error = "ModuleNotFoundError: No module named 'yaml'"
        said = {"obstacle": error, "clue": clue(error), "steps": ["pip install earlier-lib"], "evidence": "it ran"}
        lesson = Lesson(id="a", owner="ada", project="app", at=monitor.now, **said)
        monitor.redis.hset(keys.LESSONS + "ada", "a", lesson.model_dump_json(exclude={"repository"}))
        monitor.redis.zadd(keys.LESSON_DATES + "ada", {"a": lesson.at})
        monitor.redis.hset(keys.CLUES + "ada", lesson.clue, "a")
        monitor.redis.hset(keys.LESSON_VERSIONS, "ada", 1)

    @pytest.mark.parametrize("opened", [{"repository": CLIENTS}, {"machine": "laptop", "cwd": "/client/app"}, {}])
    def test_they_stay_shared_and_no_new_lesson_joins_them(self, monitor, opened):
        monitor.redis.sadd(keys.SHARED, "ada/app")
        learn(monitor, "yaml", **opened)
        assert seen_by_the_team(monitor) == ["earlier"]
        assert "pip install earlier-lib" in steer(monitor)
        assert share(monitor, "app", False).json() == []
        assert seen_by_the_team(monitor) == []

    def test_private_ones_are_shared_only_by_their_own_id(self, monitor):
        assert share(monitor, "app").json()["detail"].endswith("name one of: earlier:app")
        learn(monitor, "ours", repository=OURS)
        assert share(monitor, "app").status_code == 409
        share(monitor, OURS)
        assert seen_by_the_team(monitor) == ["ours"]
        share(monitor, "earlier:app")
        assert seen_by_the_team(monitor, project="earlier:app") == ["earlier"]
