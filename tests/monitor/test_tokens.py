"""A member's tokens come and go, and their data stays until an admin has the name start afresh."""

import pytest

from runtend.monitor.store.limits import MAX_MACHINES
from runtend.protocol.lessons import Lesson


@pytest.fixture
def call(monitor):
    def call(method, path, body=None, headers=None):
        return monitor.api.request(method, path, json=body, headers=headers or monitor.headers("lead", admin=True))

    return call


@pytest.fixture
def ada(monitor, call):
    """Her token's headers. She has a job, a session, a lesson and a mode of her own."""
    monitor.watch(purpose="train")
    monitor.store.lessons.add("ada", [Lesson(id="l", evidence="ok", at=monitor.now, owner="ada", project="shop")])
    call("PUT", "/v1/preferences", {"mode": "act"}, monitor.headers("ada"))
    return monitor.headers("ada")


def bearer(made):
    return {"Authorization": f"Bearer {made['token']}"}


def reached(call, headers):
    status = call("GET", "/v1/status", headers=headers).json()
    lessons = call("GET", "/v1/lessons", headers=headers).json()
    mode = call("GET", "/v1/preferences", headers=headers).json()["mode"]
    return len(status["watches"]), len(status["sessions"]), len(lessons), mode


@pytest.mark.parametrize("more", [{}, {"inherit": False}, {"inherit": True}])
def test_a_new_token_keeps_everything_and_says_that_the_name_is_in_use(call, ada, more):
    call("DELETE", "/v1/tokens/ada")
    made = call("POST", "/v1/tokens", {"name": "Ada"} | more).json()
    assert reached(call, bearer(made)) == (1, 1, 1, "act")
    held = {name: count for name, count in made["in_use"].items() if count}
    assert held == {"jobs": 1, "sessions": 1, "lessons": 1, "personal_settings": True}


def test_a_name_is_in_use_from_its_first_token_on(call):
    first, second = (call("POST", "/v1/tokens", {"name": "bob"}).json() for _ in range(2))
    assert (first["in_use"], second["in_use"]["tokens"]) == (None, 1)


@pytest.mark.parametrize("query", ["", "?confirm=true", "?confirm=bob"])
def test_starting_afresh_needs_the_name_again(call, ada, query):
    assert call("DELETE", f"/v1/members/ada{query}").status_code == 409
    assert reached(call, ada) == (1, 1, 1, "act")


def test_a_name_that_starts_afresh_has_no_token_and_no_data_and_its_lessons_move(monitor, call, ada):
    done = call("DELETE", "/v1/members/Ada?confirm=ada").json()
    assert call("GET", "/v1/status", headers=ada).status_code == 401
    assert len(monitor.store.lessons.newest(done["lessons_moved_to"])) == 1
    made = call("POST", "/v1/tokens", {"name": "ada"}).json()
    assert (made["in_use"], reached(call, bearer(made))) == (None, (0, 0, 0, None))


def test_tokens_are_told_apart_by_label_and_use_and_revoked_one_at_a_time(monitor, call):
    laptop, desktop = (call("POST", "/v1/tokens", {"name": "bob", "label": label}).json() for label in ("", "desk"))
    for machine in ("gpu-1", "macbook"):
        monitor.now += 100
        call("POST", "/v1/poll", {"sessions": []}, bearer(laptop) | {"Runtend-Machine": machine})
    listed = {t["id"]: (t["label"], t["machines"], t["last_used_at"]) for t in call("GET", "/v1/tokens").json()}
    assert listed[laptop["id"]] == ("", ["macbook", "gpu-1"], monitor.now)
    assert listed[desktop["id"]] == ("desk", [], None)
    call("DELETE", f"/v1/tokens/{laptop['id']}")
    assert [call("GET", "/v1/status", headers=bearer(made)).status_code for made in (laptop, desktop)] == [401, 200]


def test_a_token_that_only_sends_events_has_been_used(monitor, call):
    call("POST", "/v1/batches", {"spool": "s", "events": []}, monitor.headers("bob"))
    assert call("GET", "/v1/tokens").json()[0]["last_used_at"] == monitor.now


def test_a_token_remembers_only_so_many_machines(monitor, call):
    for number in range(MAX_MACHINES + 5):
        monitor.now += 1
        call("GET", "/v1/preferences", headers=monitor.headers("bob") | {"Runtend-Machine": f"node-{number}"})
    assert call("GET", "/v1/tokens").json()[0]["machines"][-1] == "node-5"


def test_an_id_revokes_no_member_who_has_it_for_a_name(call):
    first = call("POST", "/v1/tokens", {"name": "bob"}).json()
    call("POST", "/v1/tokens", {"name": first["id"]})
    assert [token["name"] for token in call("DELETE", f"/v1/tokens/{first['id']}").json()] == ["bob"]


@pytest.mark.parametrize("add", ["add_own", "seed"])
def test_the_monitors_own_token_stays_until_another_has_taken_its_place(monitor, call, add):
    getattr(monitor.store.tokens, add)("first", "own")
    first = monitor.store.tokens.find("first").id
    for path in (f"/v1/tokens/{first}", "/v1/tokens/own", "/v1/members/own?confirm=own"):
        assert "the monitor's own token" in call("DELETE", path).json()["detail"]
    assert monitor.store.tokens.find("first")
    getattr(monitor.store.tokens, add)("second", "own")
    assert call("DELETE", f"/v1/tokens/{first}").status_code == 200


def test_an_admin_cannot_lock_themselves_out(call):
    for path in ("/v1/tokens/lead", "/v1/members/lead?confirm=lead"):
        assert "cannot revoke itself" in call("DELETE", path).json()["detail"]
