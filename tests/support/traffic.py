"""Healthy jobs and sessions of realistic size and variety, and faults to plant in them."""

import itertools
import random
from collections.abc import Iterator

FAULTS = (
    "OSError: [Errno 28] No space left on device: '/scratch/run/checkpoint.pt'",
    "step 9000 | loss nan | lr 3.0e-04\nstep 9001 | loss nan | lr 3.0e-04\nstep 9002 | loss nan | lr 3.0e-04",
)
WORDS = [
    "order",
    "cart",
    "invoice",
    "ledger",
    "session",
    "token",
    "parser",
    "router",
    "cache",
    "queue",
    "schema",
    "index",
    "export",
    "report",
]


def job_lines(rng: random.Random) -> Iterator[str]:
    return rng.choice([_training, _training, _progress_bar, _build, _pipeline])(rng)


def _training(rng):
    for step in itertools.count(1):
        loss = 0.8 + 3 / step**0.2 + rng.gauss(0, 0.02)
        speed = f"grad_norm {rng.uniform(0.4, 1.6):.3f} | tokens/s {rng.gauss(41000, 500):.0f}"
        yield f"[rank0] step {step}/500000 | loss {loss:.4f} | lr {3e-4 * 0.99999**step:.3e} | {speed}"
        if step % 50 == 0:
            yield f"saved a checkpoint to /scratch/run/step-{step}.pt ({rng.uniform(2, 3):.2f} GB)"


def _progress_bar(rng):
    for done in itertools.count(1):
        suffix = f"{rng.uniform(1.9, 2.1):.2f}s/it, loss={0.3 + 2 / done**0.3:.3f}, acc={1 - 0.9 / done**0.1:.3f}"
        yield f"Epoch 1: {done // 900}%|██▌       | {done}/90000 [{done // 30:02}:{done * 2 % 60:02}<9:12:00, {suffix}]"


def _build(rng):
    for done in itertools.count(1):
        file = f"src/{'/'.join(rng.sample(WORDS, 3))}.cc"
        yield f"[{done}/84210] Building CXX object {file}.o"
        if rng.random() < 0.05:
            yield f"{file}:{rng.randrange(900)}:7: warning: unused variable '{rng.choice(WORDS)}' [-Wunused-variable]"


def _pipeline(rng):
    for part in itertools.count(1):
        fields = f'"table": "{rng.choice(WORDS)}", "partition": {part}, "rows": {rng.randrange(10**6)}'
        yield f'{{"level": "info", "msg": "partition loaded", {fields}, "trace": "{rng.getrandbits(64):016x}"}}'


def session_events(rng: random.Random) -> Iterator[dict]:
    """Yield the events of an agent that reads, edits and tests, and gets somewhere."""
    for task in itertools.count(1):
        yield {"type": "user_message", "text": _prose(rng, 30)}
        for attempt in range(rng.randrange(2, 6)):
            name = "_".join(rng.sample(WORDS, 3))
            path = f"src/{name}.py"
            yield _result("grep", {"pattern": name}, "\n".join(f"{path}:{n}: {_prose(rng, 6)}" for n in range(8)))
            yield _result("read", {"file_path": path}, _code(rng, 22))
            yield _result("edit", {"file_path": path, "old_string": _code(rng, 4), "new_string": _code(rng, 5)}, "ok")
            if attempt % 2:
                verdict = f"E   AssertionError: {_prose(rng, 5)}\n1 failed, {task + 40} passed"
                exit_code = 1
            else:
                verdict = f"{task + 41} passed in 2.1s"
                exit_code = 0
            output = f"{_code(rng, 10)}\n{verdict}"
            yield _result("bash", {"command": f"pytest -k {name}"}, output, ok=exit_code == 0, exit_code=exit_code)
        yield {"type": "assistant_message", "text": _prose(rng, 90)}
        yield {"type": "turn_end"}


def like_failures() -> list[dict]:
    output = "ModuleNotFoundError: No module named 'shop'"
    return [_result("bash", {"command": f"python run.py {n}"}, output, ok=False, exit_code=1) for n in range(3)]


def _result(tool, given, output, **more):
    return {"type": "tool_result", "tool": tool, "input": given, "output": output} | more


def _prose(rng, words):
    return " ".join(rng.choices(WORDS, k=words))


def _code(rng, lines):
    return "\n".join("    {}_{} = {}.{}({}, limit=10)".format(*rng.choices(WORDS, k=5)) for _ in range(lines))
