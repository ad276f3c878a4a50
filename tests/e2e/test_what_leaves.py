"""What reaches a real monitor of output that a job kept out of view, and of a file that it shares."""

import shlex

import pytest

from tests.support.machine import TRAINER, Machine, python
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("what_leaves")

# The rows are not in the command, which is sent.
DUMP = """
import sys
for n in range(46):
    print(n, sys.argv[1][::-1].upper(), "a@example.com", sep=",")
for step in range(5):
    print(f"step={step} loss=nan")
sys.stdout.flush()
input()
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.status()
        yield machine


def shell(machine, line, **jobs):
    words = {name: shlex.join(job) for name, job in jobs.items()}
    return machine.spawn(["bash", "-c", line.format(run=f"{machine.runtend} run", **words)])


def watch_in(path, which=0):
    return eventually(lambda: path.exists() and path.read_text().split("watching as ")[which + 1 :])[0].split(",")[0]


@pytest.mark.parametrize(
    ("name", "line", "leaves"),
    [
        ("inner", "{run} -- sh -c '\"$@\" > passwords.txt' - {job}", False),
        ("joined", "{run} -- sh -c '\"$@\" > blog.sql 2>&1' - {job}", False),
        ("own", "{run} -- {job} > kubeconfig", False),
        ("discarded", "{run} -- {job} > /dev/null", False),
        ("logged", "{run} -- {job} > job.log", True),
        ("innerlog", "{run} -- sh -c '\"$@\" > inner.log' - {job}", True),
        ("named", "{run} --log named.sql -- {job} > named.sql", True),
        ("piped", "{run} -- {job} | grep Done", True),
    ],
)
def test_a_nan_is_reported_and_the_rows_leave_only_if_they_are_ordinary_output(machine, name, line, leaves):
    run = shell(machine, line, job=[*python(DUMP), f"{name}row"])
    run.expect("the loss has turned nan")
    assert (f"{name}row"[::-1].upper().encode() in machine.stored()) is leaves
    run.kill()


def test_a_data_file_that_has_both_outputs_stays_home_and_gets_none_of_our_lines(machine):
    run = shell(machine, "{run} --purpose both -- {job} > users.csv 2>&1", job=[*python(DUMP), "bothrow"])
    eventually(lambda: [w for w in machine.status()["watches"] if (w["purpose"], w["health"]) == ("both", "trouble")])
    run.tell("")
    assert run.finish() == 0
    assert (b"WORHTOB" in machine.stored(), "runtend" in (machine.folder / "users.csv").read_text()) == (False, False)


def test_a_plain_print_under_nohup_is_seen_at_once_and_our_own_lines_are_not_read(machine):
    run = shell(machine, "{run} -- {job} > all.txt 2>&1", job=python(TRAINER))
    watch = watch_in(log := machine.folder / "all.txt")
    run.tell("nan")
    eventually(lambda: "[runtend] reminder" in log.read_text())
    assert run.finish() == 0
    tail = machine.watch_when(watch, lambda status: status["outcome"])["tail"]
    assert tail == [line for line in log.read_text().splitlines() if line.startswith("step=")]


def test_of_two_jobs_that_append_to_one_file_only_the_faulty_one_is_blamed(machine):
    slow = python("import sys\nfor line in sys.stdin: print(line.strip())")
    healthy = shell(machine, "{run} -- {job} >> nohup.out 2>&1", job=slow)
    healthy_watch = watch_in(machine.folder / "nohup.out")
    machine.watch_when(healthy_watch, bool)
    faulty = shell(machine, "{run} -- {job} >> nohup.out 2>&1", job=slow)
    faulty_watch = watch_in(machine.folder / "nohup.out", 1)
    machine.watch_when(faulty_watch, bool)
    healthy.tell("copied a file")
    machine.watch_when(healthy_watch, lambda status: status["tail"])
    faulty.tell("OSError: No space left on device")
    machine.watch_when(faulty_watch, lambda status: status["health"] == "trouble")
    assert (healthy.finish(), faulty.finish()) == (0, 0)
    ended = machine.watch_when(healthy_watch, lambda status: status["outcome"])
    assert (ended["tail"], ended["messages"]) == (["copied a file"], [])


def test_jobs_that_cannot_be_told_apart_in_one_file_say_so(machine):
    run = shell(machine, "exec > sweep.log 2>&1; {run} -- sleep 900 & {run} -- sleep 900")
    eventually(
        lambda: (log := machine.folder / "sweep.log").exists() and log.read_text().count("give each its own") == 2
    )
    run.kill()


@pytest.mark.parametrize("to", ["", "> burst.log", "> burst.json", "| cat > /dev/null"])
def test_a_fault_before_a_burst_is_reported(machine, to):
    job = ["sh", "-c", "echo 'OSError: No space left on device'; seq -f '%0200g' 100000; read line"]
    run = shell(machine, "{run} -- {job} " + to, job=job)
    run.expect("the disk is full")
    run.kill()


def test_a_new_pattern_is_used_by_a_link_that_is_running(machine):
    run = machine.start("run", "--", "cat")
    run.tell("order ACME-1001")
    machine.watch_when(run.watch, lambda status: status["tail"])
    machine.configure("redact.patterns = ['ACME-\\d+']")
    run.tell("order ACME-2002")
    assert machine.watch_when(run.watch, lambda status: status["tail"][1:])["tail"][1] == "order [redacted]"
    assert run.finish() == 0
