"""What is said of how a job, or its trouble, ended."""

import json

import pytest

from runtend.detect.jobs.history.baselines import Baseline, Run, baseline_key
from runtend.detect.jobs.kinds import MEANINGS
from runtend.monitor.store.codec import load_watch
from runtend.protocol.events import TRIAL_PURPOSE, Ended, SourceChanged, Started
from runtend.protocol.status import WatchStatus
from runtend.protocol.wording.watch import describe_watch
from runtend.text.normalising.shapes import shape_of
from runtend.text.signatures import FAILURES, built_in
from tests.monitor.test_earlier_runs import CAUGHT, rate, start, succeed

SKIP = "Gradient overflow.  Skipping step, loss scaler 0 reducing loss scale to 1.0"


def crash(error="KeyError: 'lr'", line=12):
    return ["Traceback (most recent call last):", f'  File "train.py", line {line}, in <module>', "    main()", error]


SWEEPS = {
    "each run says that it starts": lambda n: [f"starting with lr=0.{n}", *crash()],
    "each run is counted": lambda n: [f"run {n}/4", *crash()],
    "nothing between the crashes": lambda _: crash(),
    "each fails in its own way": lambda n: ["training", *crash(["KeyError: 'lr'", "OSError: no data"][n % 2], n)],
    "not Python": lambda n: [f"seed {n}", f"./sweep.sh: line 4: 81{n} Segmentation fault      (core dumped) ./sim"],
}


def sweep(monitor, lines_of_run, every_s=5, lingers_s=0):
    job = start(monitor)
    for number in range(1, 5):
        monitor.advance(every_s)
        job.log(*lines_of_run(number))
    monitor.advance(lingers_s)
    job.log("results:", *(f"  lr=0.{number}  -" for number in range(1, 9)), "Done")
    job.end(exit_code=0)
    return job


def in_words(job):
    return describe_watch(WatchStatus.model_validate(job.status()), job.monitor.now)


@pytest.mark.parametrize("name", SWEEPS)
@pytest.mark.parametrize(("every_s", "lingers_s"), [(0, 0), (5, 0), (0, 10), (5, 10)])
def test_a_sweep_whose_every_run_crashes_is_told_each_time_and_is_no_baseline(monitor, name, every_s, lingers_s):
    for _ in range(2):
        job = sweep(monitor, SWEEPS[name], every_s, lingers_s)
        assert job.session.causes("reminder")[0] == "fatal_error"
        assert (job.status()["outcome"], job.status()["baseline"]) == ("unconfirmed", None)


def test_a_baseline_that_has_already_learnt_the_crash_does_not_hide_the_sweep(monitor):
    key = baseline_key(Started(at=0, watch="w", session="s", command="./sync.sh", cwd="/shop"))
    learnt = Baseline([Run("w", "s", monitor.now, 30, 10, 0, {})], [], [shape_of(line) for line in crash()])
    monitor.store.baselines.add("ada", key, learnt)
    job = sweep(monitor, SWEEPS["each run says that it starts"])
    assert (job.status()["baseline"]["runs"], job.session.causes("reminder")) == (1, ["fatal_error"])


def test_one_crash_that_the_job_outlives_is_told_only_the_first_time(monitor):
    runs = [succeed(monitor, *crash(), seconds=20) for _ in range(2)]
    assert [run.session.causes("reminder") for run in runs] == [["fatal_error"], []]
    assert [run.status()["outcome"] for run in runs] == ["succeeded"] * 2


@pytest.mark.parametrize(
    ("work", "every_s"), [("{}/40 migrating", 0), ("  Applying app.000{}_initial... OK", 1)], ids=["counted", "slow"]
)
def test_a_job_that_crashes_until_its_database_is_up_succeeds_and_is_told_only_once(monitor, work, every_s):
    def run():
        job = start(monitor)
        for _ in range(3):
            job.log(*crash("ConnectionRefusedError: [Errno 111] Connection refused"), "Postgres is unavailable")
            monitor.advance(2)
        for number in range(1, 7):
            job.log(work.format(number))
            monitor.advance(every_s)
        job.session.read()
        job.end(exit_code=0)
        return job.session.causes(), job.status()["outcome"]

    assert [run(), run()] == [(["fatal_error"], "succeeded"), ([], "succeeded")]


def test_a_suite_that_provokes_a_full_disk_and_passes_has_succeeded(monitor):
    job = start(monitor)
    job.log("OSError: [Errno 28] No space left on device", "..", "Ran 2 tests in 0.001s", "OK")
    job.end(exit_code=0)
    assert job.status()["outcome"] == "succeeded"


@pytest.mark.parametrize(
    "lines",
    [
        [line for step in range(40) for line in (SKIP, f"step={step} loss=2.5")],
        ["loading", *crash()],
        ["OSError: [Errno 28] No space left on device"],
    ],
    ids=["skipped steps", "a crash behind a pipe", "a full disk"],
)
def test_exit_status_0_does_not_make_up_for_lost_work(monitor, lines):
    job = start(monitor)
    job.log(*lines)
    job.end(exit_code=0)
    status = job.status()
    assert (status["outcome"], status["unnoticed"]) == ("unconfirmed", True)
    assert status["health_detail"] == f"ended with exit status 0, but {status['incidents'][0]['summary']}"
    assert start(monitor).status()["baseline"] is None


def test_a_nan_that_joined_another_incident_spoils_the_run_too(monitor):
    job = start(monitor)
    job.log("syncing", *crash())
    monitor.advance(5)
    job.log("loss=2.0", "loss=nan", "loss=nan", "loss=nan")
    monitor.advance(5)
    job.end(exit_code=0)
    assert (len(job.status()["incidents"]), job.status()["outcome"]) == (1, "unconfirmed")


def test_whoever_cannot_see_the_end_is_not_told_that_a_spoilt_run_succeeded(monitor):
    job = monitor.watch()
    job.go_nan()
    job.end(exit_code=0)
    assert job.session.causes() == ["nan_loss", "job_unconfirmed"]


def test_every_kind_that_a_signature_names_is_declared():
    reported = (*FAILURES, "prompt", "wait", "retry")
    assert {entry.kind for entry in built_in().values() if entry.weight in reported} <= MEANINGS.keys()


def test_a_reminder_that_is_read_after_the_end_does_not_say_that_the_job_runs(monitor):
    job = monitor.watch(purpose="train", end_is_seen=True)
    job.go_nan()
    job.end(exit_code=1)
    (reminder,) = job.session.read()
    assert 'The job "train" was running when this was written' in reminder.text


def stalled(monitor):
    job = start(monitor)
    job.log("syncing", CAUGHT.format(1))
    monitor.advance(60)
    return job


@pytest.mark.parametrize(
    ("what_happens", "closed_by", "title"),
    [
        (lambda job: job.work(300), "recovery", "Recovered incident"),
        (lambda job: rate(job.monitor, job.session.read()[0]), "rating", "Incident rated wrong"),
        (lambda job: job.end("detached"), "end", "Incident cut short"),
    ],
    ids=["recovers", "rated wrong", "no longer watched"],
)
def test_only_a_recovery_is_called_one(monitor, what_happens, closed_by, title):
    job = stalled(monitor)
    what_happens(job)
    assert [incident["closed_by"] for incident in job.status()["incidents"]] == [closed_by]
    assert title in in_words(job)


def test_silence_is_not_over_because_the_log_can_no_longer_be_read(monitor):
    job = monitor.watch(quiet_for_s=30)
    job.log("working")
    monitor.advance(90)
    job.send(SourceChanged, source="stdout", condition="unreadable")
    assert [incident["closed_by"] for incident in job.status()["incidents"]] == ["lapse"]


def test_an_end_is_dated_when_it_happened_and_not_when_the_monitor_heard(monitor):
    job = monitor.watch()
    job.session.online = False
    monitor.advance(20)
    job.end(exit_code=0)
    ended_at = monitor.now
    monitor.advance(3600, step=600)
    job.session.reconnect()
    assert job.status()["ended_at"] == ended_at


def test_a_watch_whose_link_died_ended_when_that_link_was_last_heard(monitor):
    job = monitor.watch()
    job.log("working")
    job.beating = False
    last_heard = monitor.now
    monitor.advance(3600, step=600)
    job.send(Ended, how="abandoned")
    assert job.status()["ended_at"] == last_heard


def test_an_overdue_run_has_no_expected_end(monitor):
    succeed(monitor, seconds=100)
    job = start(monitor)
    job.work(90)
    assert "expected end" in in_words(job)
    job.work(20)
    compared = job.status()["baseline"]
    assert (compared["expected_end_at"], compared["overdue"]) == (None, True)
    assert "it is overdue" in in_words(job)


def test_doctors_planted_fault_counts_in_no_total(monitor):
    trial = monitor.watch(purpose=TRIAL_PURPOSE)
    trial.log("OSError: No space left on device")
    monitor.watch().go_nan()
    assert trial.session.causes() == ["disk_full"]
    overview = monitor.api.get("/v1/status", headers=monitor.headers("ada")).json()
    assert [record["rule"] for record in overview["rules"]] == ["nan_loss"]
    assert 'runtend_messages_total{kind="reminder"} 1.0' in monitor.api.get("/metrics").text


def test_a_stored_automatic_watch_stays_one_and_keeps_its_baseline():
    stored = {"at": 1, "watch": "w", "session": "s", "command": "make", "ask_judge": "on_suspicion"}
    for state in (None, json.dumps({"spec": stored})):
        spec = load_watch(json.dumps(stored), state).spec
        assert (spec.automatic, spec.ask_judge) == (True, "always")
        assert baseline_key(spec).endswith("-automatic")
