import pytest

from runtend.errors import RuntendError
from runtend.monitor.store import keys, limits
from runtend.monitor.store.work.ingest import StreamFullError
from runtend.protocol.events import Acknowledged, Said, SourceChanged
from runtend.protocol.messages import Poll


def test_a_message_stays_in_the_outbox_until_it_is_seen(monitor):
    job = monitor.watch()
    job.go_nan()
    (message,) = job.session.pending()
    for receipt, shown, pending in [("delivered", "delivered", 1), ("seen", "seen", 0), ("delivered", "seen", 0)]:
        job.session.send(Acknowledged(at=monitor.now, message=message.id, receipt=receipt))
        assert (job.receipts(), len(job.session.pending())) == ([("reminder", shown)], pending)


def test_a_link_is_told_to_drop_a_message_that_was_withdrawn(monitor):
    job = monitor.watch()
    job.go_nan()
    poll = Poll(sessions=[job.session.id], have=[job.session.pending()[0].id])
    assert monitor.store.outbox.collect("ada", poll).messages == []
    job.recover()
    assert monitor.store.outbox.collect("ada", poll).gone == poll.have


def test_all_that_a_finished_watch_leaves_expires(monitor):
    job = monitor.watch()
    job.go_nan()
    monitor.advance(30)
    job.end(exit_code=1)
    lives = {key: monitor.redis.ttl(key) for key in monitor.redis.scan_iter() if key != keys.WAKE}
    del lives[keys.METRICS], lives[keys.LISTED]  # Both are capped.
    assert all(seconds > 0 for seconds in lives.values()), lives
    assert lives[keys.WATCH + job.ref] == pytest.approx(7 * 24 * 3600, abs=60)
    assert keys.STREAM + job.ref not in lives
    assert job.status()["next_check_at"] is None


def test_a_watchs_state_and_messages_stop_growing(monitor):
    job = monitor.watch()
    for number in range(150):
        job.log(*[f"{word * 300} {number}" for word in "abcdefgh"], source=f"/logs/{number}.log")
    for _ in range(30):
        job.send(SourceChanged, source="/logs/1.log", condition="unreadable")
        job.send(SourceChanged, source="/logs/1.log", condition="ok")
    assert len(monitor.redis.hget(keys.WATCH + job.ref, "state")) < 150_000
    assert len(job.status()["sources"]) < 140
    assert len(monitor.redis.keys(keys.MESSAGE + "*")) == limits.KEPT_MESSAGES
    assert monitor.redis.xlen(keys.STREAM + job.ref) == 0


def test_only_the_latest_finished_watches_are_kept(monitor):
    monitor.redis.zadd(keys.FINISHED + "ada", {f"ada/later{n}": monitor.now + 1 for n in range(499)})
    first, second = monitor.watch(), monitor.watch()
    first.go_nan()
    first.end(exit_code=1)
    monitor.advance(5)
    second.end(exit_code=0)
    assert not monitor.redis.keys(f"*{first.ref}*")
    assert first.session.pending() == []
    assert second.status()["outcome"] == "succeeded"


def test_a_stream_that_nobody_digests_pushes_back(monitor):
    job = monitor.watch()
    monitor.workers_up = False
    for _ in range(9):
        job.log(*["x" * 4000] * 250)
    with pytest.raises(StreamFullError):
        job.log("one more")


def test_data_from_a_later_release_is_refused(monitor):
    monitor.store.check_format()
    assert monitor.redis.get(keys.FORMAT) == "3"
    monitor.redis.set(keys.FORMAT, 4)
    with pytest.raises(RuntendError, match="format 4"):
        monitor.store.check_format()


def test_a_forgotten_session_leaves_nothing_behind(monitor):
    session = monitor.session()
    session.watch(purpose="a private matter").go_nan()
    session.send(Said(type="user_message", session=session.id, at=monitor.now, text="a private matter"))
    other = monitor.watch()
    path = f"/v1/sessions/{session.id}"

    assert monitor.api.delete(path, headers=monitor.headers("bob")).status_code == 404
    assert monitor.api.delete(path, headers=monitor.headers("ada")).json() == {"watches": 1}
    monitor.advance(60)
    assert [key for key in monitor.redis.scan_iter() if f"/{session.id}" in key or f":{session.id}" in key] == []
    assert session.pending() == []
    assert other.status()["checks_made"]
