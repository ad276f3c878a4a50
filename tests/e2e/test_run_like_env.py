"""`runtend run` beside `env`, over awkward cases: a shell must not be able to tell them apart."""

import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support.machine import python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cases use /proc, /dev/full and GNU env")

SIGNALS = "grep -E '^Sig(Ign|Blk)' /proc/self/status"
LOCALE = "unset LANG LC_ALL LC_CTYPE"
UNBLOCKS = "import os, signal; signal.pthread_sigmask(signal.SIG_SETMASK, []); os.kill(os.getpid(), signal.SIGSYS)"

# Each is a bash script in which $RUN stands for either command. These hold for an unwatched job too.
STARTS = {
    "a script with no #! line": "echo 'echo \"$0\" \"$@\"; exit 3' >s; chmod +x s; $RUN ./s 'a b' c",
    "such a script on PATH, ahead of a program": "echo 'echo mine' >id; chmod +x id; PATH=$PWD:$PATH $RUN id",
    "an empty name": "$RUN ''",
    "a file that is not executable": "touch plain; PATH=$PWD:$PATH $RUN plain",
    "default signals": f"$RUN {SIGNALS}",
    "ignored and blocked signals": f"env --ignore-signal=HUP,INT,CHLD,WINCH --block-signal=TERM,USR1 $RUN {SIGNALS}",
    "no locale": f"{LOCALE}; $RUN env | grep -v -e ^_= | sort | cksum",
    "the C locale": f"{LOCALE}; LC_CTYPE=C $RUN printenv LC_CTYPE",
    "closed streams": "$RUN sh -c 'for n in 0 1 2; do [ -e /dev/fd/$n ] || echo no $n >&3; done' 3>&1 <&- >&- 2>&-",
    "odd bytes": r"""V=$'\xff\r\n' $RUN sh -c 'printf "%s|" "$V" "$@"' sh $'\xfe\x01' '' --help -- '*'""",
}
OTHERS = {
    "a missing interpreter": "echo '#!/no/such' >s; chmod +x s; $RUN ./s",
    "a path through a file": "$RUN /dev/null/job",
    "a full device": "$RUN /bin/echo result >/dev/full",
    "a job that writes on after an error": "$RUN sh -c 'seq 99999; seq 99999; echo $? >&3' 3>&1 >/dev/full",
    "a full device that is never written": "$RUN true >/dev/full 2>&1",
    "a full standard error": "$RUN sh -c 'echo a >&2; echo $?' 2>/dev/full",
    "closed output": "$RUN /bin/echo result >&-",
    "output open only for reading": "$RUN /bin/echo result 1</dev/null",
    "a file size limit": "ulimit -c 0 -f 200; $RUN yes >out; echo $?; wc -c <out",
    "a reader that leaves": "set -o pipefail; $RUN yes | head -1",
    "a reader that has left": "exec 3> >(true); wait $!; $RUN /bin/echo result >&3",
    "inherited descriptors": "echo in | $RUN sh -c 'cat <&5; ls /proc/self/fd' 5<&0 7>/dev/null",
    "over a thousand of them": "ulimit -n 2048; for _ in {1..1100}; do exec {n}</dev/null; done; $RUN echo result",
    "a descriptor that the job closes": "mkfifo go; $RUN sh -c 'exec 3>&-; <go' 3>&1 >/dev/null | (cat; : >go)",
    "output that the job closes": "mkfifo go; $RUN sh -c 'exec >&-; <go' | (cat; : >go)",
    "both outputs that the job closes": "mkfifo go; $RUN sh -c 'exec >&- 2>&-; <go' 2>&1 | (cat >/dev/null; : >go)",
    "a file as it is": "echo old >f; $RUN sh -c 'stat -L -c %F /dev/stdout; echo new' >>f; cat f",
    "input that the job closes": "mkfifo go; (yes || true; : >go) | $RUN sh -c 'exec <&-; <go'",
    "an exit status while SIGCHLD is ignored": "env --ignore-signal=CHLD $RUN sh -c 'exit 7'",
    "death by a signal that was blocked": f"ulimit -c 0; env --block-signal=SYS $RUN {shlex.join(python(UNBLOCKS))}",
    "a deleted folder": "mkdir gone; cd gone; rmdir ../gone; $RUN /bin/echo result",
    "a folder named in odd bytes": r"mkdir -p $'\xff'; cd $'\xff'; $RUN /bin/echo result",
}


@pytest.fixture
def machine(machine):
    with machine.refused():
        yield machine


def side_by_side(machine, script):
    """Checks that status and output agree, and returns what runtend said."""
    (machine.folder / "runtend").symlink_to(machine.runtend)
    env, run = (
        subprocess.run(
            ["bash", "-c", f"rm -f go; RUN='{command}'; {script}"],
            cwd=machine.folder,
            env=machine.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        for command in ("env", f"{machine.folder}/runtend run --")
    )
    assert (run.returncode, run.stdout) == (env.returncode, env.stdout), run.stderr
    assert b"Traceback" not in run.stderr
    return run.stderr.decode(errors="replace")


@pytest.mark.parametrize("case", STARTS | OTHERS)
def test_a_watched_job_runs_as_under_env(machine, case):
    assert "unwatched" not in side_by_side(machine, (STARTS | OTHERS)[case])


@pytest.mark.parametrize("case", STARTS)
def test_an_unwatched_job_runs_as_under_env(machine, case):
    machine.env["RUNTEND_DISABLE"] = "1"
    assert "watching as" not in side_by_side(machine, STARTS[case])


@pytest.mark.parametrize("limit", [9, 15, 18, 21])
def test_a_job_runs_however_few_descriptors_are_left_for_its_watch(machine, limit):
    side_by_side(machine, f"ulimit -n {limit}; $RUN /bin/echo result")


@pytest.mark.parametrize("home", ["mkdir -p -m 0 h", "touch h", "ln -sfn h h"])
def test_a_home_that_cannot_be_entered_leaves_the_job_unwatched(machine, home):
    bound = "setpriv --bounding-set=-dac_override,-dac_read_search" if os.geteuid() == 0 else ""  # Root enters any.
    said = side_by_side(machine, f"{home}; RUNTEND_HOME=h {bound} $RUN sh -c 'echo result; exit 3'")
    assert "the job runs unwatched" in said


@pytest.mark.parametrize(
    ("start", "number"),
    [("--", signal.SIGALRM), ("--ignore-signal", signal.SIGHUP), ("--block-signal", signal.SIGTERM)],
)
def test_a_signal_reaches_a_job_that_asks_for_it(machine, start, number):
    job = python(f"""
        import signal, sys
        signal.signal({number}, lambda *_: sys.exit(9))
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        print("ready")
        input()
    """)
    run = machine.spawn(["env", start, machine.runtend, "run", "--", *job])
    run.expect("ready", stream="stdout")
    run.process.send_signal(number)
    assert run.process.wait(30) == 9


def test_a_log_in_a_deleted_folder_does_not_stop_the_job(machine):
    run = machine.spawn(["bash", "-c", f"mkdir gone; cd gone; rmdir ../gone; {machine.runtend} run --log a -- echo hi"])
    assert (run.finish(), run.stdout) == (0, "hi\n")
