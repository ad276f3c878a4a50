import json
import sys

from tests.link.processes.conftest import linux_only
from tests.link.processes.test_hangs import DEADLOCK
from tests.support.machine import python
from tests.support.waiting import eventually


@linux_only
def test_inspect_and_status_show_what_a_job_waits_for(machine):
    running = machine.start("run", "--", *python(DEADLOCK))
    status = machine.watch_when(running.watch, lambda watch: watch["sample"] and watch["sample"]["stacks"])
    pid = str(status["pid"])
    for arguments in (("inspect", running.watch[:6]), ("inspect", "--pid", pid), ("status", running.watch)):
        shown = machine.call(*arguments).stdout
        assert all(words in shown for words in (f"pid {pid}", "blocked on a lock", "save_checkpoint")), shown
    assert json.loads(machine.call("inspect", "--pid", pid, "--json").stdout)["blocked"]


def test_inspect_says_what_is_wrong_with_its_arguments(machine):
    assert machine.call("inspect").returncode == 2
    assert "no process with id" in machine.call("inspect", "--pid", "4194303").stderr
    assert "no watch called" in machine.call("inspect", "w-0").stderr


def test_a_pid_alone_is_enough_to_read_a_jobs_log(machine):
    job = machine.spawn([sys.executable, "-uc", "while True: print(f'loss={input()}')"])
    job.tell("1.5")
    watching = machine.start("watch", "--pid", str(job.process.pid))
    eventually(lambda: machine.get(f"/v1/watches/{watching.watch}").get("tail"))
    job.tell("nan\nnan\nnan")
    assert "process-0.out" in watching.expect("the loss has turned nan")
