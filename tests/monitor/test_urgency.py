import pytest

from runtend.monitor.store.work.digested import Digested
from runtend.protocol.events import Heartbeat


@pytest.fixture
def waiting(monitor):
    """Three jobs with unread output, oldest first."""
    jobs = [monitor.watch() for _ in range(3)]
    monitor.advance(5)
    monitor.workers_up = False
    for job in jobs:
        monitor.now += 0.1
        job.log("step=1 loss=2.0")
    return jobs


def order(monitor):
    return [lease.ref for lease in iter(monitor.claim, None)]


@pytest.mark.parametrize("line", ["step=2 loss=NaN", "12:00:01 OSError: [Errno 28] No space left on device"])
def test_output_that_looks_like_trouble_is_read_first_and_once(monitor, waiting, line):
    first, second, third = waiting
    output = {"type": "output", "watch": third.id, "seq": 1, "at": monitor.now, "source": "stdout", "lines": [line]}
    monitor.api.post("/v1/batches", json={"spool": "other", "events": [output]}, headers=monitor.headers("ada"))
    assert order(monitor) == [third.ref, first.ref, second.ref]


def test_the_pause_after_it_is_urgent_too(monitor, waiting):
    first, second, third = waiting
    third.log("RuntimeError: CUDA out of memory")
    lease = monitor.claim()
    monitor.commit(lease, Digested(state=lease.state))
    monitor.now += 0.5
    third.send(Heartbeat)
    assert order(monitor) == [third.ref, first.ref, second.ref]


def test_an_urgent_stream_that_is_leased_stays_with_its_digest(monitor, waiting):
    first, second, third = waiting
    assert monitor.claim().ref == first.ref
    first.log("step=2 loss=nan")
    assert order(monitor) == [second.ref, third.ref]


def test_trouble_goes_first_however_far_behind_the_digest_is(monitor, waiting):
    monitor.now += 25
    waiting[2].log("step=2 loss=nan")
    assert monitor.claim().ref == waiting[2].ref


def test_noisy_jobs_cannot_starve_the_others(monitor, waiting):
    calm, *noisy = waiting
    for job in noisy:
        job.log("step=2 loss=nan")
        monitor.now += 0.1
    assert [lease.ref for lease in monitor.store.streams.claim(2)] == [noisy[0].ref, calm.ref]
