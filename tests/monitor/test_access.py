"""Every route, with no token, a revoked one and another member's."""

import re

import pytest
from fastapi.routing import APIRoute
from fastapi.testclient import TestClient

from runtend.monitor.api.app import ROUTERS
from runtend.monitor.dashboard import PAGES

OPEN = {"/livez", "/healthz", "/metrics", "/login"}
PRIVATE = "a-private-matter"


def routes(routers):
    found = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
    return [(method, route.path) for route in found for method in route.methods if route.path not in OPEN]


class Walker:
    def __init__(self, monitor):
        self.monitor = monitor
        self.job = monitor.watch(purpose="train", command=PRIVATE, cwd=PRIVATE)
        self.job.log(f"{PRIVATE}: No space left on device")
        self.job.session.bash(PRIVATE)
        monitor.headers("ada")

    def visit(self, client, method, path, **request):
        name = self.job.session.id if "session" in path else self.job.id
        path = path.replace("{message}", f"{self.job.id}.1").replace("{rating}", "wrong")
        path = re.sub(r"{\w+}", name, path.replace("{owner}", "ada").replace("{kind}", "watches"))
        return client.request(method, path, follow_redirects=False, **request)

    def browser(self, user, admin=False):
        self.monitor.headers(user, admin)
        client = TestClient(self.monitor.api.app)
        page = client.post("/login", data={"token": f"token-of-{user}"}).text
        return client, re.search(r'name="csrf" value="(\w+)"', page)[1]

    def revoke(self, user):
        self.monitor.api.delete(f"/v1/tokens/{user}", headers=self.monitor.headers("lead", admin=True))

    def untouched(self):
        self.monitor.work()
        status = self.job.status()
        return status["health"] == "trouble" and not self.monitor.store.mutes.active("ada").active


@pytest.fixture
def walker(monitor):
    return Walker(monitor)


def test_the_api_needs_a_live_token(monitor, walker):
    revoked = monitor.headers("eve")
    walker.revoke("eve")
    walked = routes(ROUTERS)
    assert {path for _, path in walked} >= set(monitor.api.get("/openapi.json").json()["paths"]) - OPEN
    for method, path in walked:
        for headers in ({}, revoked):
            assert walker.visit(monitor.api, method, path, headers=headers, json={}).status_code == 401, path


def test_another_member_reaches_nothing_of_ours(monitor, walker):
    body = {"sessions": [walker.job.session.id], "id": walker.job.id, "seconds": 60, "name": "ada", "rating": "wrong"}
    for method, path in routes(ROUTERS):
        for params in ({}, {"owner": "ada"}):
            answer = walker.visit(monitor.api, method, path, headers=monitor.headers("bob"), params=params, json=body)
            assert PRIVATE not in answer.text, path
            assert "{" not in path or answer.status_code in (403, 404), path
    assert walker.untouched()
    (seen,) = monitor.api.get("/v1/team", headers=monitor.headers("bob")).json()
    assert (seen["owner"], seen["purpose"], seen["health"]) == ("ada", "train", "trouble")


def test_an_admin_reaches_everyones(monitor, walker):
    answer = monitor.api.get(f"/v1/watches/{walker.job.id}?owner=ada", headers=monitor.headers("lead", admin=True))
    assert PRIVATE in answer.text


def test_pages_need_a_live_login(walker):
    revoked, csrf = walker.browser("eve")
    walker.revoke("eve")
    for method, path in routes(PAGES):
        for client in (walker.monitor.api, revoked):
            answer = walker.visit(client, method, path, data={"csrf": csrf})
            assert answer.headers["location"].startswith("/login"), path


def test_pages_show_another_member_nothing_of_ours(walker):
    client, csrf = walker.browser("bob")
    for method, path in [route for route in routes(PAGES) if route[1] != "/logout"]:
        answer = walker.visit(
            client, method, path, data={"csrf": csrf, "seconds": 60, "mode": "act", "was:mode": "observe"}
        )
        assert PRIVATE not in answer.text, path
        assert (
            not ("{owner}" in path or path.startswith("/team") or (method, path) == ("POST", "/settings"))
            or answer.status_code == 403
        ), path
    assert walker.untouched()


def test_every_page_forbids_inline_and_outside_content(walker):
    client, _ = walker.browser("lead", admin=True)
    for path in ["/login", *(path for method, path in routes(PAGES) if method == "GET")]:
        answer = walker.visit(client, "GET", path)
        assert answer.status_code == 200, path
        policy = dict(rule.split(maxsplit=1) for rule in answer.headers["content-security-policy"].split(";"))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'", path
        assert set(policy.values()) <= {"'none'", "'self'"}, path


def test_a_form_without_our_csrf_value_does_nothing(walker):
    (client, _), (_, someone_elses) = walker.browser("ada"), walker.browser("bob")
    for method, path in [route for route in routes(PAGES) if route[0] == "POST"]:
        assert walker.visit(client, method, path, data={"csrf": someone_elses, "seconds": 60}).status_code == 403, path
    assert walker.untouched()


def test_a_login_link_works_once_and_leads_only_to_our_pages(monitor):
    code = monitor.api.post("/v1/logins", headers=monitor.headers("ada")).json()["code"]
    first, second = (
        monitor.api.get("/login", params={"code": code, "then": "//other.example"}, follow_redirects=False)
        for _ in range(2)
    )
    assert first.headers["location"] == "/"
    assert "set-cookie" not in second.headers


def test_a_search_tells_another_member_nothing_of_ours(monitor, walker):
    def total(user, **wanted):
        return monitor.api.get("/v1/watches", params=wanted, headers=monitor.headers(user)).json()["total"]

    assert [total("ada", query=PRIVATE), total("ada", project="shop"), total("bob", query="TRAIN")] == [1, 1, 1]
    assert [total("bob", query=PRIVATE), total("bob", project="shop"), total("bob", query="space")] == [0, 0, 0]
