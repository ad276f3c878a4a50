import pytest

from runtend.detect.escalation.alerts import Escalated
from runtend.monitor.store.limits import ALARM_LEASE_S
from runtend.protocol.events import Goal, Reached


@pytest.fixture
def letters(monitor, webhook):
    destinations = {"team": webhook.url(), "mine": webhook.url("mine")}
    monitor.configure(escalation={"destinations": destinations, "default": ["team"]}, public_url="https://mon.example")
    monitor.copies = 2
    return webhook.letters


def wait(monitor, minutes, listening=None):
    for _ in range(minutes * 3):
        monitor.advance(20, step=20)
        if listening:
            listening.read()


def test_an_unseen_reminder_reaches_the_owner_once_with_evidence_and_so_does_recovery(monitor, letters):
    job = monitor.watch(purpose="train @everyone", machine="gpu-1")
    job.go_nan()
    for _ in range(9 * 3):
        job.session.pending()  # Its link is there, and the agent is busy.
        monitor.advance(20, step=20)
    assert letters == []
    wait(monitor, 25)
    (letter,) = letters
    assert all(part in letter for part in ("not seen", "loss=nan", "gpu-1", f"mon.example/watches/ada/{job.id}"))
    assert "@everyone" not in letter
    job.recover()
    wait(monitor, 2)
    assert [letter.splitlines()[0] for letter in letters[1:]] == ["/team [runtend] recovered: the loss has turned nan"]


def test_a_seen_reminder_is_escalated_if_its_incident_is_open_after_half_an_hour(monitor, letters):
    job = monitor.watch()
    job.go_nan()
    wait(monitor, 29, job.session)
    assert letters == []
    wait(monitor, 2)
    assert "still going on" in letters[0]


def test_a_reminder_with_no_link_there_reaches_the_owner_within_two_minutes(monitor, letters):
    monitor.watch().go_nan()
    wait(monitor, 2)
    assert ["Nobody was there" in letter for letter in letters] == [True]


@pytest.mark.parametrize("why", ["recovered", "observe", "muted"])
def test_nobody_is_told_without_need(monitor, letters, why):
    job = monitor.session(mode="observe" if why == "observe" else "act").watch()
    job.go_nan()
    monitor.advance(30)
    if why == "recovered":
        job.recover()
    if why == "muted":
        monitor.api.put("/v1/mutes", json={"id": job.id, "seconds": 3600}, headers=monitor.headers("ada"))
    for _ in range(11):
        job.train([1.4 if why == "recovered" else "nan"])  # Or its silence would be new trouble.
        wait(monitor, 1)
    assert letters == []
    assert list(monitor.redis.scan_iter("rt:alarm*")) == []


@pytest.mark.parametrize("agent_there", [True, False])
def test_a_failure_is_escalated_when_no_agent_is_there(monitor, letters, agent_there):
    job = monitor.watch(job="bash-1", end_is_seen=True)
    job.log("giving up")
    job.end(exit_code=2)
    wait(monitor, 12, job.session if agent_there else None)
    assert ["failed with exit status 2" in letter for letter in letters] == [True] * (not agent_there)


def test_lost_contact_is_told_once_a_machine_unless_it_may_sleep(monitor, letters):
    session = monitor.session()
    session.watch(machine="laptop", may_sleep=True)
    session.watch(machine="auto", automatic=True)
    for _ in range(3):
        session.watch(machine="gpu-1")
    session.online = False
    wait(monitor, 29)
    assert letters == []
    wait(monitor, 3)
    assert ["gpu-1" in letter for letter in letters] == [True]
    session.reconnect()
    wait(monitor, 1)
    assert ["recovered" in letter for letter in letters] == [False, True]


def test_a_destination_that_fails_is_tried_again_and_members_pick_their_own(monitor, letters, webhook):
    headers = monitor.headers("ada")
    assert monitor.api.put("/v1/preferences", json={"escalation": [webhook.url()]}, headers=headers).status_code == 422
    monitor.api.put("/v1/preferences", json={"escalation": ["mine"]}, headers=headers)
    webhook.status = 503
    monitor.watch().go_nan()
    wait(monitor, 3)
    webhook.status = 200
    wait(monitor, 10)
    assert [letter.split()[0] for letter in letters] == ["/mine"]


def claim_alarm(monitor, monkeypatch):
    """As a worker that is still sending."""
    claimed = []
    with monkeypatch.context() as patch:
        patch.setattr(monitor, "escalate", lambda ref: claimed.append(monitor.store.alarms.claim(ref)))
        monitor.advance(5)
    return claimed[0]


def test_a_recovery_while_the_alarm_is_being_sent_still_gets_its_all_clear(monitor, letters, monkeypatch):
    job = monitor.watch()
    job.go_nan()
    sending = claim_alarm(monitor, monkeypatch)
    job.recover()
    assert monitor.store.alarms.commit(sending, Escalated(told=["team"], attempts=0))
    monitor.advance(5)
    assert ["recovered" in letter for letter in letters] == [True]


def test_an_escalation_that_outlived_its_lease_cannot_commit(monitor, letters, monkeypatch):
    monitor.watch().go_nan()
    frozen = claim_alarm(monitor, monkeypatch)
    monitor.advance(ALARM_LEASE_S + 30, step=30)
    assert not monitor.store.alarms.commit(frozen, Escalated(told=["team"], attempts=0))


def test_a_shorter_wait_counts_for_an_incident_that_is_already_open(monitor, letters):
    job = monitor.watch()
    job.go_nan()
    wait(monitor, 3, job.session)
    monitor.api.patch("/v1/settings", json={"escalation.open_after_s": 60}, headers=monitor.headers("lead", admin=True))
    wait(monitor, 1)
    assert "still going on" in letters[0]


def test_trouble_that_is_rated_wrong_brings_no_all_clear(monitor, letters):
    job = monitor.watch()
    job.go_nan()
    wait(monitor, 2)
    (message,) = job.session.read()
    monitor.api.put(f"/v1/feedback/{message.id}", json={"rating": "wrong"}, headers=monitor.headers("ada"))
    wait(monitor, 2)
    assert (job.status()["health"], len(letters)) == ("ok", 1)


def test_the_owner_hears_of_a_spoilt_run_that_exits_0_when_no_agent_is_there(monitor, letters):
    job = monitor.watch(job="b1", end_is_seen=True)
    job.go_nan()
    job.end(exit_code=0)
    wait(monitor, 2)
    (letter,) = letters
    assert "the job ended with exit status 0; the loss has turned nan" in letter


def test_an_awaited_line_is_sent_on_only_if_no_terminal_showed_it(monitor, letters):
    shown, unseen = (monitor.watch(in_terminal=True, goal=Goal(id="g", until=name)) for name in ("shown", "unseen"))
    for job in (shown, unseen):
        job.send(Reached, goal="g", line="epoch 3")
    shown.session.read()
    wait(monitor, 1)
    unseen.end(exit_code=0)
    wait(monitor, 2)
    assert [letter.splitlines()[0] for letter in letters] == [
        "/team [runtend] a line that matches /unseen/ has appeared"
    ]
