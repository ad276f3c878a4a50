"""A link catches up in several batches, and the last need not mention everyone who was in the others."""

from runtend.tasks.digest import drain
from runtend.tasks.digest_session import digest_session

from runtend.monitor.store import keys
from runtend.protocol.events import Batch, Heartbeat


def offline_session(monitor):
    session = monitor.session()
    session.online = False
    return session


def bury(session):
    """Two batches about another job follow what it has to send."""
    other = session.watch()
    for _ in range(100):
        other.send(Heartbeat)


def send_without_the_rest(session):
    batch, session.unsent = Batch(spool=session.spool, events=session.unsent, backlog=True), []
    session.monitor.ingest(session.user, batch)


def test_a_loop_early_in_a_backlog_is_steered_at_its_end(monitor):
    session = offline_session(monitor)
    session.fail()
    bury(session)
    session.reconnect()
    assert session.causes() == ["failure_streak"]


def test_a_loop_that_ends_later_in_the_backlog_is_not_steered(monitor):
    session = offline_session(monitor)
    session.fail()
    bury(session)
    session.bash("pip install pyyaml && python job.py", "done")
    session.reconnect()
    assert session.causes() == []


def test_a_job_that_ends_early_in_a_backlog_is_finished_at_its_end(monitor):
    session = offline_session(monitor)
    job = session.watch()
    job.end(exit_code=0)
    bury(session)
    session.reconnect()
    assert monitor.redis.hexists(keys.WATCH + job.ref, "finished")


def test_a_backlog_may_end_while_a_digest_holds_the_stream(monitor):
    session = offline_session(monitor)
    session.fail()
    send_without_the_rest(session)
    lease = monitor.claim()
    session.online = True
    session.watch()
    assert monitor.commit(lease, digest_session(lease, monitor.settings, "act", monitor.now))
    monitor.advance(1)
    assert session.causes() == ["failure_streak"]


def test_another_link_does_not_end_a_backlog(monitor):
    session = offline_session(monitor)
    session.fail()
    send_without_the_rest(session)
    monitor.watch()
    assert session.pending() == []


def test_a_sessions_check_does_not_wait_for_ever_on_a_link_that_is_gone(monitor, judge):
    monitor.configure(judge=judge.settings())
    session = monitor.session()
    monitor.workers_up = False
    for number in range(8):
        session.edit(f"version {number}", f"version {number + 1}")
        session.bash("pytest", "1 failed", 1)
    drain(monitor.context)
    session.online = False
    session.explore(1)
    send_without_the_rest(session)
    monitor.workers_up = True
    monitor.advance(10)
    assert judge.requests == []
    monitor.advance(60)
    assert len(judge.requests) == 1


def test_a_session_is_steered_though_its_link_died_in_the_middle_of_a_backlog(monitor):
    session = offline_session(monitor)
    session.fail()
    send_without_the_rest(session)
    monitor.advance(25)
    assert session.pending() == []
    monitor.advance(10)
    assert session.causes() == ["failure_streak"]
    assert not monitor.redis.exists(keys.BACKLOGS)


def test_a_long_backlog_is_waited_for_while_its_batches_keep_coming(monitor):
    session = offline_session(monitor)
    session.fail()
    for _ in range(5):
        send_without_the_rest(session)
        monitor.advance(20)
    assert session.pending() == []


def test_a_steer_made_while_the_link_was_gone_waits_for_the_rest_of_its_backlog(monitor):
    session = offline_session(monitor)
    session.fail()
    send_without_the_rest(session)
    monitor.advance(35)
    session.bash("pip install pyyaml && python job.py", "done")
    send_without_the_rest(session)
    assert session.pending() == []
    session.online = True
    session.explore(1)
    assert session.causes() == []
