"""What an admin changes and looks at while the monitor runs."""

import asyncio

import pytest
from fastapi import HTTPException
from prometheus_client.parser import text_string_to_metric_families
from runtend.tasks.probe import run_probe

from runtend.monitor.api import judge_probe
from runtend.monitor.store import keys
from runtend.protocol.events import Gap, Heartbeat


def change(monitor, **changes):
    changes = {name.replace("__", "."): value for name, value in changes.items()}
    return monitor.api.patch("/v1/settings", json=changes, headers=monitor.headers("lead", admin=True))


def test_a_setting_takes_effect_at_once_and_says_where_it_came_from(monitor, monkeypatch):
    monitor.context.home.settings_file.write_text("[watch]\nstop_threshold = 0.8")
    monkeypatch.setenv("RUNTEND_JUDGE__MODEL", "small")
    shown = change(monitor, mode="ACT").json()
    names = ("mode", "watch.stop_threshold", "judge.model", "judge.timeout_s")
    assert [shown[name]["origin"] for name in names] == ["page", "file", "environment", "default"]
    session = monitor.session(mode=None)
    session.watch().go_nan()
    assert session.causes() == ["nan_loss"]
    assert change(monitor, mode=None).json()["mode"] == {"value": "observe", "origin": "default"}


def test_the_page_cannot_set_a_bad_value_or_what_is_the_files_alone(monitor):
    assert "watch.stop_threshold" in change(monitor, mode="act", watch__stop_threshold=7).json()["detail"]
    for name in ("judge__base_url", "judge__provider", "watch__allow_auto_stop", "record_path", "escalation__default"):
        assert change(monitor, **{name: "x"}).status_code == 422
    assert monitor.store.overrides.team() == {}


def test_a_change_that_says_what_it_replaces_undoes_nobodys(monitor):
    assert change(monitor, supervisor__cooldown_s={"value": 60, "was": 300}).status_code == 200
    for value in (120, None):
        refusal = change(monitor, mode="act", supervisor__cooldown_s={"value": value, "was": 300})
        assert refusal.status_code == 409
        assert refusal.json()["detail"] == "supervisor.cooldown_s has changed meanwhile, and is now 60.0"
    assert change(monitor, supervisor__cooldown_s={"value": 60, "was": 300}).status_code == 200  # As when sent twice.
    assert monitor.store.overrides.team() == {"supervisor.cooldown_s": 60}


def test_a_family_that_is_meant_to_be_new_replaces_none(monitor):
    new = {"value": ["web_fetch"], "was": None}
    assert change(monitor, surface__families__workflow__tools=new).status_code == 409
    assert change(monitor, **{"surface.families..tools": new}).status_code == 422
    assert change(monitor, surface__families__web__tools=new).status_code == 200
    assert change(monitor, surface__families__web__tools={"value": [], "was": ["web_fetch"]}).status_code == 200


def test_a_change_that_gets_in_between_the_check_and_the_write_is_noticed(monitor, monkeypatch):
    read = monitor.store.overrides.team

    def read_and_be_overtaken():
        stored = read()
        monitor.redis.hsetnx(keys.SETTINGS, "supervisor.cooldown_s", "60")
        return stored

    monkeypatch.setattr(monitor.store.overrides, "team", read_and_be_overtaken)
    assert change(monitor, supervisor__cooldown_s={"value": 120, "was": 300}).status_code == 409
    assert read() == {"supervisor.cooldown_s": 60}


@pytest.mark.parametrize(("taken", "words"), [(False, "no worker took the call"), (True, "a worker took the call")])
def test_a_test_of_the_judge_blames_a_missing_worker_only_if_none_came(monitor, judge, monkeypatch, taken, words):
    monitor.configure(judge=judge.settings())
    sent = []

    def send(ref):
        sent.append(ref)
        if taken:
            monitor.store.probes.claim(ref)

    monkeypatch.setattr(monitor, "probe", send)
    monkeypatch.setattr(judge_probe, "WORKER_WAIT_S", 0)
    with pytest.raises(HTTPException, match=words):
        asyncio.run(judge_probe.probe_judge("ada", monitor.api.app.state.monitor, {"judge.timeout_s": 0.1}))
    run_probe(monitor.context, *sent)
    assert judge.requests == []


def test_a_members_own_mode_holds_for_their_agents_alone(monitor):
    monitor.api.put("/v1/preferences", json={"mode": "act"}, headers=monitor.headers("ada"))
    ours, theirs = monitor.session("ada", "observe"), monitor.session("bob", "observe")
    for session in (ours, theirs):
        session.watch().go_nan()
    assert (ours.causes(), theirs.causes()) == (["nan_loss"], [])


def test_a_members_own_surface_beats_the_teams_for_their_links_alone(monitor):
    def changes(user):
        poll = {"sessions": [], "wait_s": 0, "surface_mark": "stale"}
        return monitor.api.post("/v1/poll", json=poll, headers=monitor.headers(user)).json()["surface"]["changes"]

    change(monitor, surface__enabled=True)
    monitor.api.put("/v1/preferences", json={"surface": {"surface.enabled": False}}, headers=monitor.headers("ada"))
    assert (changes("ada"), changes("bob")) == ({"surface.enabled": False}, {"surface.enabled": True})


def test_health_turns_red_while_workers_are_frozen(monitor):
    job = monitor.watch()
    job.beating, monitor.workers_up = False, False
    monitor.now += 40
    assert monitor.api.get("/healthz").status_code == 200
    monitor.now += 20
    answer = monitor.api.get("/healthz")
    assert (answer.status_code, answer.json()["detail"]) == (503, "the oldest check is 50s overdue")
    monitor.workers_up = True
    monitor.advance(5)
    assert monitor.api.get("/healthz").status_code == 200


def test_metrics_count_what_happened(monitor, judge):
    monitor.configure(judge=judge.settings())
    job = monitor.watch()
    job.send(Gap, bytes=700)
    job.go_nan()
    judge.answers(500)
    job.work(20)
    families = text_string_to_metric_families(monitor.api.get("/metrics").text)
    values = {sample.name: sample.value for family in families for sample in family.samples if not sample.labels}
    assert values["runtend_dropped_bytes_total"] == 700
    assert values["runtend_judge_tokens_total"] == 320
    assert values["runtend_judge_errors_total"] >= 1
    assert values["runtend_reminder_delay_seconds_count"] == values["runtend_live_watches"] == 1
    assert values["runtend_check_lateness_seconds_count"] >= 2


def test_one_tokens_flood_is_refused_by_name_and_holds_nobody_else_up(monitor):
    monitor.configure(limits={"kb_per_s": 128})

    def post(user):
        body = {"spool": "s", "events": [], "padding": "x" * 900_000}
        return monitor.api.post("/v1/batches", json=body, headers=monitor.headers(user))

    refusal = next(answer for answer in (post("ada") for _ in range(20)) if answer.status_code == 429)
    assert "limits.kb_per_s" in refusal.json()["detail"]
    assert post("bob").status_code == 200
    assert monitor.api.post("/v1/poll", json={"sessions": []}, headers=monitor.headers("ada")).status_code == 200


def test_check_now_asks_the_judge_even_about_unchanged_output(monitor, judge):
    monitor.configure(judge=judge.settings())
    job = monitor.watch()
    job.log("working")
    monitor.advance(90)
    before = len(judge.requests)
    monitor.api.post(f"/v1/watches/{job.id}/check", headers=monitor.headers("ada"))
    monitor.work()
    assert len(judge.requests) == before + 1


def test_stopping_a_watch_tells_its_session_and_its_link(monitor):
    job = monitor.watch()
    monitor.api.delete(f"/v1/watches/{job.id}", headers=monitor.headers("ada"))
    monitor.work()
    assert job.session.causes() == ["watch_dismissed"]
    beat = Heartbeat(watch=job.id, at=monitor.now, seq=1).model_dump()
    answer = monitor.api.post("/v1/batches", json={"spool": "x", "events": [beat]}, headers=monitor.headers("ada"))
    assert answer.json()["finished_watches"] == [job.id]


def test_the_chart_covers_the_whole_run_in_few_points(monitor):
    job = monitor.watch()
    for step in range(300):
        monitor.now += 1
        job.train([1000 - step])
    points = [value for _, value in job.status()["series"]["points"]]
    assert (points[0], points[-1]) == (1000, 701)
    assert 50 < len(points) <= 120
