"""`runtend run` is as if it were not there. Most of these run with the monitor hanging."""

import os
import pty
import select
import shlex
import signal
import socket
import subprocess
import sys
import termios

import psutil
import pytest

from tests.support.machine import python
from tests.support.waiting import eventually

COUNTS_SIGNALS = """
import os, signal, sys
for name in ("SIGINT", "SIGTERM", "SIGUSR1"):
    # A print here would fail if the signal came while the one below was still returning.
    signal.signal(getattr(signal, name), lambda number, _: os.write(1, b"got %d\\n" % number))
print("ready")
sys.stdin.readline()
"""


@pytest.fixture
def machine(machine):
    with socket.create_server(("127.0.0.1", 0)) as never_answers:
        machine.env |= {"RUNTEND_URL": f"http://127.0.0.1:{never_answers.getsockname()[1]}", "RUNTEND_TOKEN": "t"}
        yield machine


def test_bytes_input_and_exit_status_pass_through(machine):
    data = bytes(range(256)) * 4000
    done = machine.call("run", "--", "sh", "-c", "cat; echo oops >&2; exit 7", input=data, text=False)
    assert (done.returncode, done.stdout) == (7, data)
    announcement, job = done.stderr.decode().splitlines()
    assert ("the team monitor at http://127.0.0.1" in announcement, job) == (True, "oops")


def test_output_to_one_destination_keeps_its_order(machine):
    script = "for i in $(seq 200); do echo $i; echo $i >&2; done"
    done = machine.call(
        "run", "sh", "-c", script, capture_output=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert done.stdout.splitlines()[1:] == [str(n) for n in range(1, 201) for _ in range(2)]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_the_job_gets_each_signal_once(machine, send):
    run = machine.start("run", "--", *python(COUNTS_SIGNALS))
    run.expect("ready", stream="stdout")  # Which also shows that Python is buffered by the line.
    run.expect("watching as")
    for number in (signal.SIGUSR1, signal.SIGINT, signal.SIGTERM):
        send(run.process.pid, number)
        run.expect(f"got {number}", stream="stdout")
    assert run.finish() == 0
    assert run.stdout.count("got") == 3


def test_death_by_a_signal_passes_through(machine):
    assert machine.call("run", "--", "sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM


def test_a_command_that_cannot_start_fails_as_in_a_shell(machine):
    assert machine.call("run", "--", "no-such-command").returncode == 127
    assert machine.call("run", "--", str(machine.folder)).returncode == 126


def test_a_closed_pipe_reaches_the_job(machine):
    run = machine.spawn(["sh", "-c", f"{shlex.quote(machine.runtend)} run -- yes | head -1"])
    assert (run.finish(), run.stdout) == (0, "y\n")


def test_a_background_child_neither_holds_us_nor_loses_its_output(machine):
    run = machine.start("run", "--", "sh", "-c", "(until [ -e go ]; do sleep 0.05; done; echo late) &")
    assert run.finish() == 0
    (machine.folder / "go").touch()
    run.expect("late", stream="stdout")


def test_on_a_terminal_the_job_gets_a_terminal_its_keys_and_one_ctrl_c(machine):
    job = "import os; print([os.isatty(n) for n in range(3)], os.get_terminal_size().columns)" + COUNTS_SIGNALS
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (30, 111))
    login = python("import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])")
    process = subprocess.Popen([*login, machine.runtend, "run", "--", *python(job)], stdin=theirs, env=machine.env)
    screen = bytearray()

    def shows(text):
        if select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 4096))
        return text in screen

    try:
        eventually(lambda: shows(b"[True, True, True] 111\r\nready\r\n"))
        os.write(ours, b"\x03")
        eventually(lambda: shows(b"got 2"))
        os.write(ours, b"\n")
        assert process.wait(30) == 0
        shows(b"")
        assert screen.count(b"got 2") == 1
    finally:
        process.kill()


SUSPENDS = """
import os, select, signal, sys
def suspend(*_):
    print("screen", "restored", flush=True)
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    os.kill(os.getpid(), signal.SIGTSTP)
    print("back", "again", flush=True)
    sys.exit(5)
signal.signal(signal.SIGTSTP, suspend)
print("job", "ready", flush=True)
while not select.select([0], [], [], 0.1)[0]:  # Python would miss a signal that came just before one long read.
    pass
input()
suspend()
"""


class Keyboard:
    """An interactive bash on a terminal."""

    def __init__(self, terminal):
        self.terminal = terminal
        self.screen = bytearray()

    def type_and_see(self, typed, shown):
        def is_shown():
            if select.select([self.terminal], [], [], 0)[0]:
                self.screen.extend(os.read(self.terminal, 4096))
            return shown in self.screen

        os.write(self.terminal, typed)
        eventually(is_shown)


@pytest.fixture
def keyboard(machine):
    ours, theirs = pty.openpty()
    login = python("import os; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '-i'])")
    environ = machine.env | {"HISTFILE": "", "RUN": f"{machine.runtend} run -- {sys.executable} job.py"}
    shell = subprocess.Popen(login, stdin=theirs, env=environ, cwd=machine.folder)
    yield Keyboard(ours)
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("keys", [b"\x1a", b"\n"], ids=["Ctrl-Z", "by itself"])
def test_a_shell_sees_a_job_stop_after_it_has_restored_the_screen_and_can_continue_it(machine, keyboard, keys):
    (machine.folder / "job.py").write_text(SUSPENDS)
    keyboard.type_and_see(b"$RUN\n", b"job ready")
    keyboard.type_and_see(keys, b"Stopped")
    assert keyboard.screen.index(b"screen restored") < keyboard.screen.index(b"Stopped")
    keyboard.type_and_see(b"fg; echo status $?\n", b"status 5")
    assert keyboard.screen.count(b"back again") == 1


STOPS_ITSELF = """
import os, pathlib, signal
pathlib.Path("pid").write_text(str(os.getpid()))
print("job ready", flush=True)
os.kill(os.getpid(), signal.SIGSTOP)
print("back again")
"""


def test_ctrl_z_gives_the_prompt_back_when_something_else_has_stopped_the_job(machine, keyboard):
    (machine.folder / "job.py").write_text(STOPS_ITSELF)
    keyboard.type_and_see(b"$RUN\n", b"job ready")
    job = psutil.Process(int((machine.folder / "pid").read_text()))
    eventually(lambda: job.status() == psutil.STATUS_STOPPED)
    keyboard.type_and_see(b"\x1a", b"Stopped")
    keyboard.type_and_see(b"fg\n", b"back again")


HIDES_INPUT = """
import termios
print("job ready", flush=True)
input()
modes = termios.tcgetattr(1)
modes[3] &= ~termios.ECHO
termios.tcsetattr(1, termios.TCSANOW, modes)
input()
"""


def test_a_job_that_turns_echo_off_on_its_output_need_not_print_for_that_to_count(machine, keyboard):
    def echoes():
        return termios.tcgetattr(keyboard.terminal)[3] & termios.ECHO

    (machine.folder / "job.py").write_text(HIDES_INPUT)
    keyboard.type_and_see(b"$RUN\n", b"job ready")
    assert echoes()
    keyboard.type_and_see(b"go on\n", b"go on")
    eventually(lambda: not echoes())


COUNTS_EVERY_SIGNAL = """
import os, signal, time
arrived, wake = os.pipe()
os.set_blocking(wake, False)
signal.set_wakeup_fd(wake)
for number in (signal.SIGINT, signal.SIGUSR1):
    signal.signal(number, lambda *_: None)
for _ in range(3):
    os.killpg(0, signal.SIGINT)
    os.read(arrived, 1)
    time.sleep(0.02)  # As fast as a key repeats.
os.kill(os.getppid(), signal.SIGUSR1)  # Passed on after any repeat.
print(signal.Signals(os.read(arrived, 1)[0]).name)
"""


def test_quick_presses_of_ctrl_c_are_not_multiplied(machine):
    run = machine.start("run", "--", *python(COUNTS_EVERY_SIGNAL))
    assert (run.finish(), run.stdout) == (0, "SIGUSR1\n")


def test_a_job_runs_even_if_no_spool_can_be_written(machine):
    (machine.folder / "other").mkdir()
    (machine.folder / "other/machines").write_text("in the way")
    done = machine.call("run", "--", "sh", "-c", "echo hi; exit 3", env={"RUNTEND_HOME": str(machine.folder / "other")})
    assert (done.returncode, done.stdout, "unwatched" in done.stderr) == (3, "hi\n", True)


def test_handing_work_elsewhere_is_pointed_out(machine):
    assert "`qsub` only hands the work on" in machine.call("run", "--", "./qsub", "job.sh").stderr


@pytest.mark.parametrize(
    "option", [["--quiet-for", "soon"], ["--success", "("], ["--encoding", "base64"], ["--session", "a/b"]]
)
def test_a_bad_option_is_named_and_starts_nothing(machine, option):
    done = machine.call("run", *option, "--", "echo", "started")
    assert (done.returncode, done.stdout, option[0] in done.stderr) == (2, "", True)


@pytest.mark.parametrize("command", [["run", "--", "echo", "started"], ["status"], ["up"]])
def test_a_bad_setting_is_one_line(machine, command):
    machine.configure("mdoe = 'act'")
    done = machine.call(*command)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "mdoe" in done.stderr


def test_a_spool_that_cannot_grow_is_told_and_the_job_is_unharmed(machine):
    job = python("""
        import sys
        for step in range(20_000):
            print(f"wrote part {step} of the export")
        sys.stdin.read()
        sys.exit(7)
    """)
    # The limit would apply to the job's output too, if that were a file.
    limited = f"(ulimit -f 100; {shlex.join([machine.runtend, 'run', '--', *job])}; echo status $?) | tail -n 2"
    run = machine.spawn(["bash", "-c", limited])
    run.expect("cannot write its spool")
    run.finish()
    assert run.stdout == "wrote part 19999 of the export\nstatus 7\n"
