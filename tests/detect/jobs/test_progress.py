import pytest

from tests.support.logs import causes


def bar(done, second, rate="9.00it/s"):
    return f"sync: {done // 10:3}%|██   | {done}/1000 [{second // 60:02}:{second % 60:02}<05:00, {rate}]"


def stamped(lines):
    return [f"2026-01-02 03:{n // 60:02}:{n % 60:02},120 {line}" for n, line in enumerate(lines)]


def attempt(steps, ending):
    return ["loading the checkpoint", *(f"step {n}/500" for n in range(100, 100 + steps)), *ending]


MOVING = [bar(n, n) for n in range(1, 40)]
REFUSED = "could not connect to db:5432: Connection refused, retrying in {n}s (attempt {n})"
STEPS = [f"step {n}/900 loss={2 + 1 / n:.4f}" for n in range(1, 30)]
SUBMITTED = [f"submitted task {name}" for name in "abcdefghijklmnop"]


def beats(count, first=0):
    return [f"[monitor] heartbeat {n} cpu={n % 7}% rss={900 + n % 11} MB" for n in range(first, first + count)]


def with_beats(lines):
    return [line for n, work in enumerate(lines) for line in (work, *beats(1, n))]


def engine(rate, running):
    return [f"throughput: {rate} tokens/s, running: {running}, queued: {running and n // 9}" for n in range(90)]


def time_steps(steps):
    return [
        line for n, step in enumerate(steps) for line in (f"dt = {step:.3e}", f"solved in {n % 9 + 2} sweeps, r=0.{n}")
    ]


def downloads(size):
    return [f"Progress ({n % 3 + 1}): {n % 3 * 2 + 1}/{size + n // 3} kB | 4/9 kB" for n in range(60)]


# A fault, and its healthy look-alike.
PAIRS = {
    "progress_stall/side thread": (
        with_beats(STEPS) + beats(120, 30),
        [*with_beats(STEPS), "evaluating on the held-out set", *beats(120, 30)],
    ),
    "progress_stall/side thread, slow steps": (
        [line for n, step in enumerate(STEPS[:8]) for line in (step, *beats(5 if n < 7 else 200))],
        [line for step in STEPS[:6] for line in (step, *beats(100))],
    ),
    "progress_stall/side thread that counts": (
        [line for n in range(150) for line in (*STEPS[n : n + 1], f"carbon: {n / 900:.5f} kWh used")],
        [line for size in (9, 30, 4, 12, 7, 20, 150) for line in (f"page {size}", *(f"row {n}" for n in range(size)))],
    ),
    "progress_stall/bar between rules": (
        MOVING + [line for n in range(40, 99) for line in ("-" * 9, bar(39, n))],
        [f"epoch 3 loss 0.{50 + n * 7 % 5}" for n in range(200)],
    ),
    "progress_stall/status block": (
        stamped(SUBMITTED + ["== Status ==", "trials: 0 RUNNING, 8 PENDING"] * 80),
        stamped(SUBMITTED + ["== Status ==", "trials: 2 RUNNING, 6 PENDING"] * 80),
    ),
    "progress_stall/block of many lines": (
        SUBMITTED + [f"stage {name}: blocked" for name in "abcdefgh"] * 20,
        SUBMITTED + [f"layer{n}: Linear(64, {n})" for n in range(100)] * 3,
    ),
    "progress_stall/zero rate": (engine(41.5, 3)[:9] + engine(0.0, 3), engine(41.5, 3)[:9] + engine(0.0, 0)),
    "progress_stall/time step": (
        time_steps([1e-3 * 0.5 ** min(n, 40) for n in range(70)]),
        time_steps([1e-3] * 9 + [1e-7] * 50 + [1e-3] * 9),
    ),
    "progress_stall/time step with a unit": (
        [f"iteration {n}, Δt: {0.5 ** min(n, 40):.3e}s" for n in range(70)],
        [f"iteration {n}, dt={0.2 if n < 3 else 0:.3f}s" for n in range(70)],
    ),
    "progress_stall/rate before its number": (
        [f"records_per_sec={900 if n < 9 else 0} lag={50 + n}" for n in range(99)],
        [f"stored {n * 400} rows, {3 if n < 9 else 0} errors/s" for n in range(99)],
    ),
    "progress_stall/side thread beside a running total": (
        with_beats(f"Processed {n * 100} rows" for n in range(30)) + beats(120, 30),
        with_beats(f"Processed {n * 37 % 11} rows" for n in range(150)),
    ),
    "progress_stall/side thread, not items": (
        with_beats(STEPS) + beats(120, 30),
        [line for n in range(150) for line in (*STEPS[n : n + 1], f"scored sample {n}")],
    ),
    "progress_stall/status line": (
        [f"sync: remaining={900 - min(n, 30)}" for n in range(200)],
        [f"best objective {900 - min(n, 30)}" for n in range(200)],
    ),
    "progress_stall/polled state": (
        SUBMITTED + ["Polling the export", "state=PENDING"] * 80,
        SUBMITTED + ["Polling the export", "state=PROCESSING"] * 80,
    ),
    "restart_loop/early stopping": (attempt(8, ["worker lost"]) * 6, attempt(8, ["Early stopping"]) * 6),
    "restart_loop/workers": (
        attempt(8, []) * 6,
        [line for n in range(40) for w in range(4) for line in (f"worker-{w}: chunk {n * (1 + w * 3)}/500", "flushed")],
    ),
    "retry_loop/each item refused": (
        [f"item {n}: 401 Unauthorized, retrying" for n in range(60)],
        [f"item {n}: rate limited, retrying" for n in range(60)],
    ),
    "restart_loop/downloads": (
        [
            line
            for _ in range(6)
            for line in ("fetching model.bin", "1/90 MB", "9/90 MB", "20/90 MB", "connection reset")
        ],
        downloads(20),
    ),
    "progress_stall/bar": (MOVING + [bar(39, n) for n in range(40, 140)], [bar(n // 4, n) for n in range(400)]),
    "progress_stall/heartbeat": (
        stamped([f"step {min(n, 20)} elapsed {n}s" for n in range(120)]),
        stamped([f"epoch {min(n, 3)} loss {1 / n:.5f}" for n in range(1, 120)]),
    ),
    "slowdown": (
        MOVING + [bar(n, n, "4.50s/it") for n in range(40, 160)],
        MOVING + [bar(n, n, "4.50s/it") for n in range(40, 48)] + [bar(n, n, "4.00it/s") for n in range(48, 200)],
    ),
    "restart_loop": (
        attempt(8, []) * 6,
        [line for epoch in range(9) for line in (f"Epoch {epoch}", *(f"batch {n}/20" for n in (1, 5, 10)))],
    ),
    "retry_loop/never ends": (
        stamped(REFUSED.format(n=n) for n in range(60)),
        stamped([*(REFUSED.format(n=n) for n in range(6)), "connected"]),
    ),
    "retry_loop/one subject": (
        [f"fetch of page-7 timed out <Session at 0x7f{n:04x}ab>, will retry" for n in range(60)],
        [line for n in range(60) for line in ("rate limited, will retry", f"stored photo-{n}.jpg")],
    ),
    "retry_loop/polling": (
        stamped(["ERROR: the token has expired"] * 60),
        stamped([f"job 77 is still running ({n}s)" for n in range(200)]),
    ),
    "retry_loop/request ids": (
        [f"will retry, the server is busy (call_{n * 7**30:x})" for n in range(1, 60)],
        [f"stored call_{n * 7**30:x}" for n in range(1, 60)],
    ),
    "retry_loop/peers": (
        [f"rank {n % 3} is waiting at the barrier (3 of 4 here)" for n in range(60)],
        [line for n in range(60) for line in ("waiting at the barrier", f"step {n}")],
    ),
    "retry_loop/no answer": (["db:5432 - no response"] * 60, ["db:5432 - no response"] * 6 + ["connected"]),
    "lock_wait/repeated": (
        ["Waiting for cache lock: it is held by process 12"] * 60,
        [line for n in range(30) for line in [f"waiting for lock on part{n}"] * 3 + [f"wrote part{n}"]],
    ),
    "lock_wait/silent": (
        ["Blocking waiting for file lock on build directory"],
        ["Blocking waiting for file lock on build directory", "Compiling app v0.1.0"],
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_fault_is_reported_once_and_its_look_alike_never(name):
    fault, healthy = PAIRS[name]
    assert (causes(fault), causes(healthy)) == ([name.partition("/")[0]], [])


def test_a_complaint_beside_work_that_advances_is_no_loop():
    assert causes(line for n in range(90) for line in (f"step {n}", "upload failed, retrying")) == []


@pytest.mark.parametrize("name", ["progress_stall/bar", "retry_loop/polling"])
def test_a_service_need_not_get_anywhere(name):
    assert causes(PAIRS[name][0], command="tensorboard --logdir runs") == []


def test_a_server_with_requests_must_make_headway():
    log = PAIRS["progress_stall/zero rate"]
    assert [causes(lines, service=True) for lines in log] == [["progress_stall"], []]
    assert causes(["3.1 req/s", *["0.0 req/s"] * 200], service=True) == []


def test_a_side_thread_may_go_on_after_the_work_is_done():
    assert causes([*with_beats(f"step {n}/20" for n in range(1, 21)), *beats(200)]) == []
