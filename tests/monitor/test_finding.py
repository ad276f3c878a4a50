"""Lists, filters and what needs attention."""

import pytest

from runtend.monitor.store import keys
from runtend.protocol.events import Heartbeat
from runtend.protocol.lessons import Lesson


def found(monitor, kind="watches", user="ada", **wanted):
    answer = monitor.api.get(f"/v1/{kind}", params=wanted, headers=monitor.headers(user))
    return [row.get("name") or row["id"] for row in answer.raise_for_status().json()[kind]]


def test_every_watch_is_reached_live_ones_first_and_then_by_their_end(monitor):
    session, jobs = monitor.session(), []
    for number in range(7):
        monitor.now += 1
        jobs.append(session.watch(purpose=f"job {number}"))
    for number in (4, 0, 2):
        monitor.now += 1
        jobs[number].end(exit_code=0)
    pages = [found(monitor, limit=3, page=page) for page in (1, 2, 3, 4)]
    assert pages == [["job 6", "job 5", "job 3"], ["job 1", "job 2", "job 0"], ["job 4"], []]


def test_filters_follow_what_happens(monitor):
    train, tests = monitor.watch(purpose="Train 模型 100%"), monitor.session(project="site").watch(command="make test")
    tests.log("collecting")
    assert found(monitor, state="attention") == []
    train.go_nan()
    assert found(monitor, state="Attention") == found(monitor, query="模型 TRAIN 0%") == ["Train 模型 100%"]
    assert found(monitor, project="site") == found(monitor, state="ok", owner="ADA") == ["make test"]
    train.end(exit_code=1)
    tests.beating = False
    monitor.advance(120)
    assert found(monitor, state="lost_contact") == found(monitor, within_s=60) == ["make test"]
    monitor.api.delete(f"/v1/sessions/{tests.session.id}", headers=monitor.headers("ada"))
    assert found(monitor) == ["Train 模型 100%"]


def test_a_catalogue_that_has_missed_changes_reads_everything_again(monitor):
    monitor.watch(purpose="first")
    assert found(monitor) == ["first"]
    monitor.watch(purpose="second")
    monitor.redis.delete(keys.LISTED)
    assert sorted(found(monitor)) == ["first", "second"]


@pytest.mark.parametrize("end", [{"exit_code": 1}, {"exit_code": -9, "signal": "SIGKILL"}])
def test_a_failure_needs_attention_until_someone_has_seen_it(monitor, end):
    job = monitor.watch(purpose="train")
    job.end(**end)
    monitor.watch(command="grep -q x y", foreground=True).end(exit_code=1)
    assert found(monitor, state="attention") == ["train"]
    monitor.api.put(f"/v1/watches/{job.id}/seen", headers=monitor.headers("ada")).raise_for_status()
    assert (found(monitor, state="attention"), len(found(monitor, state="failed"))) == ([], 2)


def test_exit_status_0_after_a_nan_is_no_success(monitor):
    job = monitor.watch()
    job.go_nan()
    job.end(exit_code=0)
    assert (job.status()["outcome"], "but the loss has turned nan" in job.status()["health_detail"]) == (
        "unconfirmed",
        True,
    )


def test_earlier_times_stay_put_after_the_machine_has_slept(monitor):
    job = monitor.watch()
    job.go_nan()
    before = job.status()
    monitor.now += 3600
    job.send(Heartbeat)
    assert job.status()["last_output_at"] == pytest.approx(before["last_output_at"], abs=0.1)
    job.train(["nan"])
    after = job.status()
    assert after["incidents"][0]["since"] == pytest.approx(before["incidents"][0]["since"], abs=0.1)
    assert after["last_output_at"] == pytest.approx(monitor.now, abs=0.1)


def test_the_chart_keeps_a_spike_a_dip_and_a_nan_from_one_batch(monitor):
    job, losses = monitor.watch(), [1.0 + number % 7 / 100 for number in range(3000)]
    losses[777], losses[1500], losses[2001], losses[-1] = 9.0, 0.1, "nan", 1.03
    for start in range(0, 3000, 100):
        job.log(*(f"step={start + at} loss={loss}" for at, loss in enumerate(losses[start : start + 100])))
    series = job.status()["series"]
    values = [value for _, value in series["points"]]
    assert (max(values), min(values), values[-1], len(series["non_finite"])) == (9.0, 0.1, 1.03, 1)
    assert 50 < len(values) < 130


class TestANameThatIsUsedAgain:
    @pytest.fixture
    def lead(self, monitor):
        monitor.watch(purpose="train")
        lessons = [
            Lesson(id=name, evidence="ok", at=monitor.now, owner="ada", project=name) for name in ("shop", "own")
        ]
        monitor.store.lessons.add("ada", lessons)
        monitor.store.lessons.share("ada", "shop", shared=True)
        monitor.headers("ada")
        monitor.api.delete("/v1/tokens/ada", headers=(lead := monitor.headers("lead", admin=True)))
        return lead

    @pytest.mark.parametrize(("afresh", "kept"), [(True, (0, 0)), (False, (1, 2))])
    def test_it_keeps_everything_unless_the_admin_has_it_start_afresh(self, monitor, lead, afresh, kept):
        lessons_at = "ada"
        if afresh:
            lessons_at = monitor.api.delete("/v1/members/ada?confirm=ada", headers=lead).json()["lessons_moved_to"]
        made = monitor.api.post("/v1/tokens", json={"name": "Ada"}, headers=lead).json()
        theirs = {"Authorization": f"Bearer {made['token']}"}
        watches = monitor.api.get("/v1/status", headers=theirs).json()["watches"]
        assert (len(watches), len(monitor.api.get("/v1/lessons", headers=theirs).json())) == kept
        assert len(monitor.store.lessons.newest(lessons_at)) == 2

    def test_an_admin_removes_its_shared_lessons_and_no_other(self, monitor, lead):
        assert [lesson["id"] for lesson in monitor.api.get("/v1/lessons/page", headers=lead).json()["lessons"]] == [
            "shop"
        ]
        answers = [monitor.api.delete(f"/v1/lessons/{name}?owner=ada", headers=lead) for name in ("shop", "own")]
        assert [answer.status_code for answer in answers] == [200, 404]


def test_a_sessions_status_reads_only_its_own_watches_and_children(monitor, monkeypatch):
    session = monitor.session()
    finished = session.watch()
    finished.end(exit_code=0)
    live = session.watch()
    child = monitor.session(parent=session.id)
    child.watch().end(exit_code=0)
    damaged = monitor.watch()
    monitor.redis.set(keys.WATCH + damaged.ref, "not a hash")
    monitor.redis.set(f"{keys.SESSION}ada/{damaged.session.id}", "?")

    read = []
    watches_at = monitor.store.records.watches_at

    def noting(refs):
        read.extend(refs)
        return watches_at(refs)

    monkeypatch.setattr(monitor.store.records, "watches_at", noting)
    status = session.status()
    assert [watch["id"] for watch in status["watches"]] == [live.id, finished.id]
    assert [other["id"] for other in status["children"]] == [child.id]
    assert read == [live.ref, finished.ref]
