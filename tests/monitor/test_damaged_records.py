"""One record that has expired or cannot be read costs no other record anything."""

import threading

import pytest
from runtend.tasks.digest import drain
from runtend.workers.services import reconciler

from runtend.monitor.store import keys
from runtend.monitor.store.refs import make_ref, session_stream


def overdue_session(monitor):
    ref = session_stream("ada", monitor.session(name="old").id)
    for due in (keys.DUE, keys.DUE_SINCE):
        monitor.redis.zadd(due, {ref: monitor.now - 100})
    monitor.redis.delete(keys.WATCH + ref)
    return ref


@pytest.mark.parametrize("since", ["nothing", "a failed sweep", "opened again"])
def test_the_due_check_of_an_expired_session_is_dropped(monitor, since):
    ref, job = overdue_session(monitor), monitor.watch()
    if since == "a failed sweep":
        monitor.redis.hset(keys.WATCH + ref, "resends", 1)
    elif since == "opened again":
        monitor.session(name="old")
    monitor.queue.clear()
    monitor.advance(15, step=15)
    assert job.status()["checks_made"] == 1
    assert monitor.redis.zrange(keys.DUE_SINCE, 0, -1) == [job.ref]
    assert monitor.redis.exists(keys.WATCH + ref) == (since == "opened again")


@pytest.mark.parametrize("field", ["generation", "resends", "contact_at", "spec", "card", None])
def test_a_damaged_watch_holds_up_no_sweep_digest_or_listing(monitor, field):
    damaged, sound = monitor.watch(), monitor.watch()
    damaged.beating = monitor.workers_up = False
    damaged.log("working")
    monitor.now += 1
    sound.go_nan()
    if field == "contact_at":
        monitor.redis.hdel(keys.WATCH + damaged.ref, field)
    elif field:
        monitor.redis.hset(keys.WATCH + damaged.ref, mapping={field: "?", "state": ""})
    else:
        monitor.redis.set(keys.WATCH + damaged.ref, "not a hash")
    drain(monitor.context)
    assert sound.session.causes() == ["nan_loss"]

    monitor.queue.clear()
    monitor.advance(40, step=40)
    assert sound.ref in [check[0] for _, check in monitor.queue if check]
    assert sound.id in [record.spec.watch for record in monitor.store.records.watches("ada", 10)]


def test_a_watch_that_cannot_be_leased_leaves_the_head_of_the_queue(monitor):
    damaged, sound = monitor.watch(), monitor.watch()
    monitor.workers_up = False
    damaged.log("working")
    monitor.now += 1
    sound.log("nothing urgent")
    monitor.redis.set(keys.WATCH + damaged.ref, "not a hash")
    drain(monitor.context)
    assert sound.status()["tail"] == ["nothing urgent"]


def test_a_damaged_mute_preference_or_message_costs_no_other_message(monitor):
    session = monitor.session()
    session.watch().go_nan()
    monitor.redis.hset(keys.MESSAGE + make_ref("ada", session.pending()[0].id), "body", "?")
    monitor.redis.zadd(keys.MUTES + "ada", {"?": monitor.now + 60})
    monitor.redis.set(keys.PREFERENCES + "ada", "?")
    job = session.watch()
    job.go_nan()
    assert [message.watch for message in session.read()] == [job.id]


def test_the_reconciler_outlives_a_sweep_that_fails(monitor, monkeypatch):
    stop, sweeps = threading.Event(), []

    def fail():
        sweeps.append(1)
        if len(sweeps) == 2:
            stop.set()
        raise TypeError

    monkeypatch.setattr(reconciler, "SWEEP_S", 0)
    monkeypatch.setattr(monitor.store.schedule, "reconcile", fail)
    reconciler.reconcile_until(stop, monitor.store)
    assert len(sweeps) == 2
