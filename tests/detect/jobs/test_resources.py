"""Rules that read samples: memory, disk, GPUs, and a busy silence."""

import pytest

from runtend.protocol.events import Heartbeat
from runtend.protocol.samples import Gpu, Process, Room, Sample

MB = 1 << 20
LIMIT = 8000


def run(monitor, seconds, sample_at, line_at=lambda t: f"step={t} loss={2 - t / 1e5}", **spec):
    """The first reminder, and when it came."""
    job = monitor.watch(**spec)
    job.beating = False
    for t in range(0, seconds, 10):
        if line := line_at(t):
            job.log(line)
        fields = {"processes": [Process(pid=7, parent=1, name="python", cores=1)], "count": 1} | sample_at(t)
        job.send(Heartbeat, sample=Sample(**fields))
        if reminders := job.session.read("reminder"):
            return reminders[0], t
        monitor.advance(10, step=10)
    return None, None


def using(megabytes_at, kind="memory", free_at=None):
    def sample(t):
        free = free_at(t) if free_at else LIMIT - megabytes_at(t)
        return {kind: Room(name=kind, own=int(megabytes_at(t) * MB), free=int(free * MB))}

    return sample


@pytest.mark.parametrize("kind", ["memory", "disk"])
def test_steady_growth_is_told_with_the_time_left(monitor, kind):
    reminder, at = run(monitor, 700, using(lambda t: 1000 + 10 * t, kind))
    left_s = 700 - at
    assert (reminder.cause, 300 <= left_s <= 350) == (f"{kind}_running_out", True)
    assert f"in about {left_s // 60}m{left_s % 60:02}s" in reminder.summary


def test_a_leak_shows_under_a_sawtooth(monitor):
    reminder, _ = run(monitor, 1500, using(lambda t: 1000 + 4 * t + t % 50 * 15))
    assert reminder.cause == "memory_running_out"


@pytest.mark.parametrize(
    "sample_at",
    [
        using(lambda t: 1000 + t % 150 * 20),
        using(lambda t: 7500 - 7000 * 0.5 ** (t / 40)),
        using(lambda t: min(200 * t, 7500)),
        using(lambda t: 1000 + 10 * t, free_at=lambda t: 2000),
    ],
    ids=["a sawtooth", "a warm-up that levels off", "a quick load", "mapped files, which take nothing"],
)
def test_growth_that_is_no_leak_is_not_told(monitor, sample_at):
    assert run(monitor, 600, sample_at) == (None, None)


def test_loading_a_model_into_most_of_the_memory_is_not_told(monitor):
    assert run(monitor, 400, using(lambda t: min(30 * t, 5600)), line_at=lambda t: "loading" * (not t)) == (None, None)


def test_a_job_that_will_finish_first_is_not_told(monitor):
    assert run(monitor, 600, using(lambda t: 1000 + 10 * t), line_at=lambda t: f"shard {t // 10}/60") == (None, None)


def test_the_end_of_an_epoch_is_not_taken_for_the_end_of_the_job(monitor):
    reminder, _ = run(monitor, 600, using(lambda t: 1000 + 10 * t), line_at=lambda t: f"batch {t // 10 % 10 + 1}/10")
    assert reminder.cause == "memory_running_out"


def test_being_busy_delays_a_silence_alarm_and_never_cancels_it(monitor):
    reminder, at = run(monitor, 600, lambda t: {"cores": 1}, lambda t: "compiling" * (not t), quiet_for_s=100)
    assert (reminder.cause, at) == ("silence", 310)
    assert "using 1.00 cores, most of it in pid 7 (python)" in reminder.summary


@pytest.mark.parametrize(
    ("gpus_at", "told"),
    [
        (lambda t: [(0, 30)], True),
        (lambda t: [(t % 600 == 0, 30)], False),
        (lambda t: [(0, 30), (90, 30)], False),
        (lambda t: [(0, 0.4)], False),
    ],
    ids=["idle", "used now and then", "another is busy", "only a context"],
)
def test_a_held_gpu_that_stays_idle_is_told(monitor, gpus_at, told):
    def sample_at(t):
        return {"gpus": [Gpu(index=n, percent=p, memory=int(gb * 2**30)) for n, (p, gb) in enumerate(gpus_at(t))]}

    reminder, _ = run(monitor, 1300, sample_at)
    assert (reminder and reminder.summary.partition(";")[0]) == (
        "the job holds 30 GB on GPU 0 and has left it idle for 20m00s" if told else None
    )


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ({"signal": "SIGKILL", "out_of_memory": True}, "SIGKILL, from the kernel's out-of-memory killer"),
        ({"signal": "SIGKILL", "out_of_memory": False}, "SIGKILL, not from the kernel's"),
        ({"exit_code": 1, "out_of_memory": True}, "status 1, just after the kernel's out-of-memory killer"),
    ],
)
def test_an_end_says_whether_memory_was_the_cause(monitor, ending, words):
    job = monitor.watch(end_is_seen=True)
    job.end(**ending)
    assert words in job.session.read("reminder")[0].summary
