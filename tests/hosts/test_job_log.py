"""A job that was watched late has its whole output kept, on each real host."""

import pytest

from tests.support.machine import Machine
from tests.support.terminals import ClaudeCode, Codex
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

JOB = """
import pathlib, sys, time

def wait_for(name):
    while not pathlib.Path(sys.argv[0]).with_name(name).exists():
        time.sleep(0.05)

print("the first line", flush=True)
wait_for("begin")  # Of a command's first moments, Codex gives only the shortened text that its model gets.
for number in range(30_000):
    print(f"compiling module {number} of the shop, which takes a while", flush=True)
wait_for("end")
print("the last line")
"""


@pytest.mark.parametrize(
    "kind", [pytest.param(host, id=host.name, marks=pytest.mark.xdist_group(host.name)) for host in (ClaudeCode, Codex)]
)
def test_job_log_has_a_late_watchs_first_and_last_line(kind, tmp_path):
    with Machine(tmp_path) as machine:
        machine.configure("auto_watch.after_s = 3")
        (tmp_path / "job.py").write_text(JOB)
        with kind(machine) as host:
            agent = host.session()
            agent.background(f"python3 {tmp_path}/job.py")
            (tmp_path / "begin").touch()
            watch = agent.watch_when(bool)["id"]
            (tmp_path / "end").touch()
            eventually(lambda: "the last line" in machine.call("logs", watch, "--tail", "3").stdout)
            assert machine.call("logs", watch).stdout.count("compiling module") == 30_000

            answer = agent.call("job_log", job_id=machine.status(watch)["job"])
            assert "1| the first line" in answer
            assert "| the last line" in answer
            assert "NOT_KEPT" in host.session().call("job_log", job_id=watch)
