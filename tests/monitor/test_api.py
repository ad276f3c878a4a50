import json

import pytest

from runtend.monitor.store import keys, limits


def post(monitor, events, user="ada", spool="spool"):
    return monitor.api.post("/v1/batches", json={"spool": spool, "events": events}, headers=monitor.headers(user))


STARTED = {"type": "started", "seq": 1, "at": 1, "watch": "w", "session": "s"}
OUTPUT = {"type": "output", "seq": 2, "at": 2, "watch": "w", "source": "stdout", "lines": ["hello"]}


def test_every_v1_route_needs_a_known_token(monitor):
    paths = monitor.api.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path.startswith("/v1/") for method in paths[path]]
    assert len(routes) >= 8
    for method, path in routes:
        for headers in ({}, {"Authorization": "Bearer guess"}):
            assert monitor.api.request(method, path, headers=headers, json={}).status_code == 401, path


def test_a_batch_sent_twice_counts_once(monitor):
    for _ in range(2):
        assert post(monitor, [STARTED, OUTPUT]).status_code == 200
    assert len(monitor.claim().events) == 2


def test_a_user_reaches_only_their_own(monitor):
    job = monitor.watch()
    job.go_nan()
    bob, (message,) = monitor.headers("bob"), job.session.pending()
    assert monitor.api.get(f"/v1/watches/{job.id}", headers=bob).status_code == 404
    assert monitor.api.get(f"/v1/sessions/{job.session.id}", headers=bob).status_code == 404
    assert monitor.api.get("/v1/status", headers=bob).json()["watches"] == []
    assert monitor.api.post("/v1/poll", json={"sessions": [job.session.id]}, headers=bob).json()["messages"] == []
    receipt = {"type": "receipt", "seq": 1, "at": 1, "message": message.id, "receipt": "seen"}
    answer = post(monitor, [receipt, OUTPUT | {"watch": job.id}], user="bob")
    assert answer.json()["unknown_watches"] == [job.id]
    assert job.receipts() == [("reminder", "queued")]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"lines": "text"}, "events.1.output.lines"),
        ({"lines": ["x" * 5000]}, "at most 4000"),
        ({"watch": "../other"}, "events.1.output.watch"),
        ({"type": "verdict"}, "'type'"),
        ({"at": "noon"}, "events.1.output.at"),
        ({"seq": 1}, "seq"),
        ({"lines": ["\ud800"]}, "events.1.output.lines"),
    ],
)
def test_a_bad_event_is_named_and_nothing_of_its_batch_is_taken(monitor, change, named):
    body = json.dumps({"spool": "spool", "events": [STARTED, OUTPUT | change]})
    headers = monitor.headers("ada") | {"Content-Type": "application/json"}
    answer = monitor.api.post("/v1/batches", content=body, headers=headers)
    assert answer.status_code == 422
    assert named in answer.json()["detail"]
    assert not monitor.redis.exists(keys.WATCH + "ada/w")


def test_unknown_fields_are_ignored(monitor):
    assert post(monitor, [STARTED | {"from_the_future": 1}]).status_code == 200


def test_oversize_and_malformed_bodies_are_refused(monitor):
    headers = monitor.headers("ada") | {"Content-Type": "application/json"}
    huge = monitor.api.post("/v1/batches", content=iter([b" " * 600_000] * 2), headers=headers)
    assert (huge.status_code, "1048576" in huge.text) == (413, True)
    for body in (b"{", b"\xff\xfe\x00", b"[]"):
        assert monitor.api.post("/v1/batches", content=body, headers=headers).status_code in (400, 422)


def test_watches_past_the_limit_are_refused_by_name(monitor):
    monitor.redis.zadd(keys.LIVE + "ada", {f"ada/{n}": 1 for n in range(limits.MAX_LIVE_WATCHES)})
    assert post(monitor, [STARTED, OUTPUT]).json()["refused_watches"] == ["w"]


def test_tokens_are_made_by_admins_stored_hashed_and_revocable(monitor):
    admin = monitor.headers("root", admin=True)
    token = monitor.api.post("/v1/tokens", json={"name": "Ada"}, headers=admin).json()["token"]
    ada = {"Authorization": f"Bearer {token}"}
    assert monitor.api.get("/v1/status", headers=ada).json()["user"] == "ada"
    assert token not in str(monitor.redis.hgetall(keys.TOKENS))
    assert monitor.api.post("/v1/tokens", json={"name": "eve"}, headers=ada).status_code == 403
    assert monitor.api.delete("/v1/tokens/root", headers=admin).status_code == 409
    assert monitor.api.delete("/v1/tokens/ada", headers=admin).status_code == 200
    assert monitor.api.get("/v1/status", headers=ada).status_code == 401
