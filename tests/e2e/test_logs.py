"""`runtend logs` and `forget`, on jobs that really ran."""

import re
import subprocess

from runtend.link.kept.store import KeptStore
from runtend.system.home import Home
from tests.support.machine import Machine, python
from tests.support.waiting import eventually

SECRET = "Xk29fjs8Qw1z"
ECHOES = "import sys\nfor line in sys.stdin: print(line, end='', flush=True)"


def run(machine, script, **options):
    done = machine.call("run", "--", "sh", "-c", script, **options)
    return re.search(r"w-\w{8}", done.stderr)[0]


def test_a_jobs_whole_output_is_read_and_searched_with_the_monitor_down(machine):
    with machine.refused():
        watch = run(machine, f"seq 50000; printf '\\033[31mDB_PASSWORD={SECRET}\\033[0m\\nlast'")
        expected = [*map(str, range(1, 50001)), "DB_PASSWORD=[redacted]", "last"]
        assert machine.call("logs", watch).stdout.splitlines() == expected
        assert machine.call("logs", watch[:5], "--tail", "2").stdout.splitlines() == expected[-2:]
        assert machine.call("logs", watch, "--grep", "^4999.$", "--tail", "2").stdout == "49998\n49999\n"

        command = ["sh", "-c", f"{machine.runtend} logs {watch} | head -1"]
        piped = subprocess.run(command, env=machine.env, capture_output=True, text=True)
        assert (piped.stdout, piped.stderr) == ("1\n", "")
        refused = machine.call("logs", watch, "--grep", "(")
        assert refused.returncode == 2
        assert "not a usable regular expression" in refused.stderr
    assert SECRET.encode() not in machine.stored()


def test_following_a_job_that_writes_to_a_file_ends_with_the_job(machine):
    job = machine.start("run", "--", *python(ECHOES))
    following = machine.start("logs", job.watch, "--follow")
    job.tell("one")
    following.expect("one\n", stream="stdout")
    job.tell(f"DB_PASSWORD={SECRET}")
    job.finish()
    assert following.finish() == 0
    assert following.stdout == "one\nDB_PASSWORD=[redacted]\n"
    assert not list(machine.home.rglob("*.zst"))


def test_what_a_killed_link_wrote_stays_readable(machine):
    job = machine.spawn(["sh", "-c", f"{machine.runtend} run -- sh -c 'echo one; read line' | cat"])
    watch = job.watch
    eventually(lambda: machine.call("logs", watch).stdout == "one\n")
    KeptStore(Home(machine.home)).get(watch).writer.find().kill()
    followed = machine.call("logs", watch, "--follow")
    assert followed.stdout.startswith("one\n")
    assert "no longer watched" in followed.stderr


def test_a_hosts_own_output_file_is_copied_since_the_host_deletes_it(machine):
    file = machine.folder / "tasks" / "b1.output"
    file.parent.mkdir()
    with file.open("w") as output:
        machine.call("run", "--", "echo", "one", stdout=output, stderr=output, capture_output=False)
    watch = re.search(r"w-\w{8}", file.read_text())[0]
    file.unlink()
    assert machine.call("logs", watch).stdout == "one\n"


def test_forget_deletes_it_and_then_only_the_monitors_lines_are_left(machine):
    first = run(machine, "seq 1000")
    second = run(machine, "seq 1000")
    status = machine.status(first)
    assert status["kept"]
    assert machine.call("logs", status["session"][:10], "--tail", "1").stdout == "1000\n"
    assert "nor the whole id" in machine.call("forget", first[:-1]).stderr
    assert "Deleted the kept output of 1 job" in machine.call("forget", status["session"]).stdout
    assert machine.call("logs", first).returncode == 1

    machine.call("forget", second)
    left = machine.call("logs", second)
    assert left.stdout.splitlines() == machine.status(second)["tail"]
    assert "no longer kept" in left.stderr
    assert KeptStore(Home(machine.home)).ids() == []


def test_an_excluded_folders_output_is_not_kept(tmp_path):
    with Machine(tmp_path) as machine:
        machine.configure(f"link.exclude = ['{tmp_path}']")
        assert machine.call("run", "--", "echo", "private").stdout == "private\n"
        assert KeptStore(Home(machine.home)).ids() == []
