"""`runtend wait` and `run --until`, with real jobs."""

import re
import signal
import sys

import pytest

from tests.support.machine import Machine, python

# Carries out each line of its input.
OBEYS = """
import socket, subprocess, sys
print("starting")
for order in sys.stdin:
    exec(order)
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("wait")) as machine:
        yield machine


def start(machine, *options):
    return machine.start("run", *options, "--", *python(OBEYS))


def ended(waiting):
    return waiting.process.wait(40), waiting.stdout


def test_a_line_ends_the_wait_whether_it_comes_later_came_before_or_has_no_end(shared):
    job = start(shared)
    later = shared.start("wait", job.watch, "--until", r"^epoch 3 \w+$")
    job.tell("print('epoch 30'); print('\\x1b[32mepoch 3 done\\x1b[0m')")
    status, said = ended(later)
    assert (status, said.splitlines()[-1]) == (0, "  | epoch 3 done")

    job.tell("print(*range(50_000), sep='\\n'); print('Ready> ', end='', flush=True)")
    assert shared.call("wait", job.watch, "--until", "^Ready>").returncode == 0
    assert shared.call("wait", job.watch[:7], "--until", "^starting").returncode == 0
    assert job.finish() == 0
    assert shared.call("wait", job.watch, "--until", "^25000$").returncode == 0
    assert shared.call("wait", job.watch).returncode == 0

    never = shared.call("wait", job.watch, "--until", "epoch 4")
    assert (never.returncode, "ended with exit status 0" in never.stdout) == (1, True)


def test_a_failure_trouble_and_time_each_have_their_status(shared):
    job = start(shared)
    late = shared.call("wait", job.watch, "--ready", "--timeout", "2s")
    assert (late.returncode, "time ran out" in late.stdout) == (124, True)

    interrupted = shared.start("wait", job.watch, "--until", "never")
    troubled = shared.start("wait", job.watch, "--until", "never")
    assert shared.call("wait", job.watch, "--until", "starting").returncode == 0
    interrupted.process.send_signal(signal.SIGINT)
    assert interrupted.process.wait(40) in (130, -signal.SIGINT)

    job.tell("for step in range(9): print(f'step={step} loss=nan')")
    status, said = ended(troubled)
    assert (status, "in trouble" in said, "loss=nan" in said) == (1, True, True)

    job.tell("{}['DATABASE_URL']")
    job.finish()
    shared.watch_when(job.watch, lambda watch: watch["outcome"])
    failed = shared.call("wait", job.watch)
    assert (failed.returncode, "KeyError: 'DATABASE_URL'" in failed.stdout) == (1, True)


def test_a_port_of_a_child_is_found_and_a_socket_that_is_only_bound_is_not(shared):
    job = start(shared)
    waiting = shared.start("wait", job.watch, "--ready")
    job.tell("bound = socket.socket(); bound.bind(('127.0.0.1', 0))")
    server = "import socket, sys; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()); sys.stdin.read()"
    job.tell(f"child = subprocess.Popen([sys.executable, '-uc', {server!r}], stdin=subprocess.PIPE)")
    port = re.search(r"(\d+)\)", job.expect("127.0.0.1", stream="stdout"))[1]
    assert ended(waiting) == (0, f"the job is ready: it listens on 127.0.0.1:{port}\n")
    job.finish()


def test_an_app_that_crashes_under_its_reloader_is_not_ready_until_it_is_mended(shared, tmp_path):
    app = tmp_path / "shop.py"
    app.write_text("import os\nos.environ['SHOP_DATABASE']\n")
    uvicorn = [sys.executable, "-m", "uvicorn", "--reload", "--reload-dir", tmp_path, "--app-dir", tmp_path]
    job = shared.start("run", "--", *uvicorn, "--port", "0", "shop:app")
    crashed = shared.call("wait", job.watch, "--ready")
    assert (crashed.returncode, "KeyError: 'SHOP_DATABASE'" in crashed.stdout) == (1, True), crashed.stdout

    app.write_text("import fastapi\napp = fastapi.FastAPI()\n")
    job.expect("startup complete")
    assert shared.call("wait", job.watch, "--ready").returncode == 0
    job.kill()


def test_an_old_logs_lines_do_not_count(shared):
    log = shared.folder / "old.log"
    log.write_text("server ready, yesterday\n")
    job = start(shared, "--log", str(log), "--until", "server ready")
    waiting = shared.start("wait", job.watch, "--until", "server ready")
    assert shared.call("wait", job.watch, "--until", "starting").returncode == 0
    job.tell(f"print('server ready, today', file=open({str(log)!r}, 'a'), flush=True)")
    assert "today" in ended(waiting)[1]
    assert "yesterday" not in job.expect("server ready, today")
    job.finish()


def test_run_until_only_tells_and_finds_its_line_in_a_flood(shared):
    job = start(shared, "--until", "shard 7 is written")
    flood = "sys.stdout.write('a row of the table\\n' * 500_000)"
    job.tell(f"{flood}; print('shard 7 is written'); {flood}; print('shard 7 is written')")
    job.expect("has appeared")
    job.tell("print('still here'); sys.exit(3)")
    assert job.finish() == 3
    assert job.stdout.endswith("still here\n")
    assert job.stderr.count("[runtend] reminder") == 1
    assert shared.call("wait", job.watch, "--until", "wait is over").returncode == 1  # Only our message says that.


def test_a_line_that_went_into_a_data_file_ends_the_wait_and_stays_home(shared):
    script = "import sys; print('ada,' + 'LOVELACE'.lower(), flush=True); sys.stdin.read()"
    command = f'exec "$0" run --until "^ada," -- "$1" -c "{script}" > people.csv'
    job = shared.spawn(["sh", "-c", command, shared.runtend, sys.executable])
    job.expect("has appeared")
    assert "lovelace" not in job.stderr + str(shared.status(job.watch))
    job.finish()


def test_a_wait_works_before_the_monitor_has_started_through_its_restart_and_with_no_output_kept(machine):
    done = machine.call("run", "--until", "migrated", "--", "echo", "migrated")
    assert (done.returncode, done.stdout, done.stderr.count("has appeared")) == (0, "migrated\n", 1)

    job = start(machine)
    assert machine.call("wait", job.watch, "--until", "starting").returncode == 0
    waiting = machine.start("wait", job.watch, "--until", "first line")
    outlasting = machine.start("wait", job.watch)
    job.tell("print('first line')")
    assert ended(waiting)[0] == 0
    machine.local.stop()
    machine.status()
    job.finish()
    assert ended(outlasting) == (0, "the job ended with exit status 0\n")

    machine.configure("keep.enabled = false")
    done = machine.call("wait", start(machine).watch, "--until", "starting")
    assert (done.returncode, "only the latest lines" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["wait", "nothing"], "no watch called"),
        (["wait", "w-00000000", "--timeout", "1s"], "no watch called"),
        (["wait", "w-00000000", "--until", "epoch (3"], "regular expression"),
        (["run", "--until", "(?=ready)", "--", "true"], "regular expression"),
    ],
)
def test_bad_input_is_neither_a_failure_of_the_job_nor_a_time_out(shared, arguments, words):
    if not shared.local.running():
        shared.status()
    done = shared.call(*arguments)
    assert (done.returncode, words in done.stderr) == (2, True)
