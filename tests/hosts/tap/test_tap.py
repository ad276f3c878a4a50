"""The tap in real shells: what it copies, what it leaves alone, and what becomes of the copy."""

import os
import resource
import signal
import subprocess
import sys
import venv
from pathlib import Path

import psutil
import pytest

from runtend.hosts.tap.scripts import loading_variables
from runtend.link.processes.files.found_files import Past
from runtend.link.processes.taps import FULL_BYTES, TapKeeper
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Output
from runtend.protocol.settings import AutoWatchSettings, LinkSettings
from runtend.system.process import ProcessId
from runtend.text.secrets import Redactor
from tests.hosts.tap.agent_shell import PATIENCE_S, AgentShell
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

STATUSES = 'echo "$? ${PIPESTATUS[*]} ${pipestatus[*]}"'
# It prints, and then waits for its standard input to end.
JOB = "sh -c 'seq -f step=%g,loss=nan 1; exec cat'"

COPIED = [
    "seq 9 | tail -3",
    "seq 99 2>&1 |tail",
    "seq 9 | tail -n 2 2>&1",
    "seq 9 | tail -c 3 | head -1",
    "seq 20 | grep nothing",
    "seq 20 | grep -A1 -e 3 -e 19",
    "seq 20 | grep -vE '^1|2$' | grep -c \"3$\"",
    "seq 20 | grep 1 | tail -3 | head -1",
    "seq 20 | grep 1 | wc -l",
    "cd / && export A=b && LANG=C seq 3 | tail -1 && pwd",
    "seq 3 | tail -1 && seq 4 | tail -2",
    "sh <<'END' | tail -1\necho $HOME\nEND",
    f"(seq 3; exit 3) | tail -1; {STATUSES}",
    f"set -o pipefail; (seq 3; exit 3) | grep 9; {STATUSES}",
    f"set -o pipefail; sh -c 'echo a; kill -TERM $$' | tail -1; {STATUSES}",
    "set -euo pipefail; seq 3 | grep 9 || echo none; seq 3 | grep 9; echo unreached",
    "set -e; sh -c 'exec >&-; seq 99999 > late' | grep 9",
    "set -euo pipefail\nsh -c 'echo FAIL; exit 1' 2>&1 | tail -20\ntouch deployed",
    "sh -c 'echo a; kill -INT $$' 2>&1 | tail -1; touch cleaned",
    "sh -c 'echo a; ulimit -c 0; kill -QUIT $$' | grep a && echo on",
    "! seq 3 | grep 9",
    "sh -c \"printf 'a\\0b\\377\\n\\r'; seq 1\" | tail -2 | od -c",
    "no-such-program 2>&1 | tail -1",
]
LEFT_ALONE = [
    # A second reader of the same pipe.
    "sh -c 'echo a; until [ -e read ]; do :; done; echo b' | { head -1; touch read; cat; }",
    "seq 9999 > rows; dd if=rows bs=60000 2>/dev/null | { head -1; cat; }",
    "seq 3 | { tail -1 file; cat; }",
    # A process id that must be the filter's own.
    "tail -f file >/dev/null 2>&1 & echo $! >pid",
    "seq 3 | tail -1 & wait",
    # Filters that leave early.
    f"set -o pipefail; yes | head -1; {STATUSES}",
    f"set -o pipefail; seq 16000 | head -1; {STATUSES}",  # More than one pipe holds, and less than two.
    f"set -o pipefail; yes | grep y | head -1; {STATUSES}",
    f"set -o pipefail; yes | grep -m1 y; {STATUSES}",
    f"set -o pipefail; yes | grep -q y; {STATUSES}",
    f"set -o pipefail; yes | grep '['; {STATUSES}",
    f"set -o pipefail; yes | grep y | grep '['; {STATUSES}",
    f"set -o pipefail; yes | grep -v ''; {STATUSES}",
    f"set -o pipefail; yes | grep y > /dev/full; {STATUSES}",
    f"set -o pipefail; yes | tail -1 file; {STATUSES}",
    f"set -o pipefail; seq 999999 | tail -n 0; {STATUSES}",
    "yes | tail -n +2 | head -1",
    "(yes | grep y) | head -1",
    "n=2; seq 3 | tail -$n",
    # Commands that could see a function.
    "command -v tail; seq 3 | tail -1",
    "t=ta; type ${t}il; seq 3 | tail -1",
    "which tail; seq 3 | tail -1",
    "typeset -f; seq 3 | tail -1",
    "echo ${#functions}; seq 3 | tail -1",
    "c=type; $c t''ail; seq 3 | tail -1",
    "echo 'type ta\\il' > script; . ./script; seq 3 | tail -1",
    "{ set -x; } 2>/dev/null; { seq 3; } 2>/dev/null | tail -1",
    "PATH=/nowhere; /usr/bin/seq 999999 | tail -1",
    "trap 'echo failed' ERR; seq 3 | grep 9",
    "ulimit -f 0; seq 3 | tail -1",
    "tail() { echo mine; cat; }; seq 3 | tail -1",
    "tail -1 file; seq 3 | tail -1",
    # No job, or many short ones.
    "cat file | grep one",
    "env | grep HOME",
    "seq 3 | tee log | tail -1",
    "for i in 1 2 3; do seq 3 | grep $i; done",
    "echo $(seq 3 | tail -1)",
]


@pytest.fixture(params=["bash", "zsh"])
def shell(request, tmp_path):
    return AgentShell(request.param, tmp_path)


def the_copy(shell):
    (copy,) = eventually(lambda: [file for file in shell.copies.iterdir() if file.read_text()])
    return copy


def read_by_the_link(process):
    watch = LinkWatch(Intake("w", Redactor(), may_read=lambda _: False), 0)
    watch.add_processes(Tree(ProcessId.of(process.pid)), LinkSettings(stacks=False), Past.NEWS)
    times = iter(range(1, 10**6))
    return eventually(lambda: [event.lines for event in watch.poll(next(times)) if isinstance(event, Output)])


@pytest.mark.parametrize("snapshot", [None, ""], ids=["plain", "wrapped"])
@pytest.mark.parametrize("command", COPIED)
def test_a_copied_command_gives_the_same_result(shell, command, snapshot):
    shell.assert_unchanged(command, snapshot=snapshot)
    assert shell.made_a_copy
    assert list(shell.copies.iterdir()) == []


@pytest.mark.parametrize("command", LEFT_ALONE)
def test_any_other_command_is_left_alone(shell, command):
    assert not shell.assert_unchanged(command).leaves_processes
    assert not shell.made_a_copy


def test_such_a_command_finds_no_function_variable_or_option_of_ours(shell):
    if shell.program.endswith("zsh"):
        names = "print -l ${(ok)parameters}"
    else:
        names = "compgen -v | grep -v PIPESTATUS"
    shell.assert_unchanged(f"typeset -f; set -o; trap; alias; {names}; env | sort; seq 3 | tail -1")


def test_a_copied_job_has_the_same_environment_and_descriptors(shell):
    shell.files["describe"] = "env | sort; bash -c 'type tail'; ls /dev/fd/"
    shell.assert_unchanged("sh describe | tail -99")
    assert shell.made_a_copy


@pytest.mark.parametrize(
    "snapshot",
    [
        'grep() { echo own; command grep "$@"; }',
        "shopt -s expand_aliases; alias grep='grep -m1'",
        "seq() { command -v grep; }",
        "shopt -s expand_aliases; alias seq='type grep; seq'",
        "set -a",
    ],
)
def test_what_the_host_or_the_person_has_defined_keeps_its_meaning(shell, snapshot):
    shell.assert_unchanged("seq 20 | grep 2 | tail -3", snapshot=snapshot)
    assert not shell.made_a_copy


def test_a_plain_alias_for_the_job_and_functions_that_are_not_called_do_not_matter(shell):
    snapshot = "shopt -s expand_aliases; alias count='seq 2'; alias command=echo; grep() { :; }"
    assert shell.assert_unchanged("count 5 | tail -1", snapshot=snapshot).stdout == b"5\n"
    assert shell.made_a_copy


@pytest.mark.parametrize(
    "snapshot",
    [
        "setopt rc_quotes sh_word_split no_unset no_clobber extended_glob pipe_fail err_return no_multios",
        "setopt ksh_arrays posix_builtins ignore_braces",
        "set -Cefu -o pipefail; shopt -s lastpipe extglob nocasematch inherit_errexit",
        "set -o posix",
        "set -E; trap 'echo failed' ERR; trap 'echo bye' EXIT",
        "zshexit() { echo bye; }; chpwd() { grep one file; }",
    ],
)
def test_the_persons_options_and_hooks_act_as_before(shell, snapshot):
    shell.assert_unchanged("cd .; seq 3 | tail -1; seq 3 | grep 9 || echo none; seq 4 | grep 9", snapshot=snapshot)


def test_a_job_in_a_venv_is_copied_unless_the_script_uses_the_filter(shell, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    command = "cd .. && source env/bin/activate && python -c 'import sys; print(sys.prefix)' | tail -1"
    shell.assert_unchanged(command)
    assert shell.made_a_copy
    with (tmp_path / "env/bin/activate").open("a") as script:
        script.write("command -v tail\n")
    shell.assert_unchanged(command)
    assert not shell.made_a_copy


@pytest.mark.parametrize("python", ["/nowhere/python", "/bin/false"])
def test_without_its_python_the_shell_is_untouched(shell, tmp_path, python):
    broken = AgentShell(shell.program, tmp_path, python)
    broken.assert_unchanged("seq 3 | tail -1")
    assert not broken.made_a_copy


def test_the_jobs_python_settings_do_not_reach_the_decision(shell):
    shell.files["signal.py"] = "open('imported', 'w')"
    shell.environ |= {"PYTHONPATH": ".", "PYTHONHOME": "/nowhere", "PYTHONINSPECT": "1"}
    shell.assert_unchanged("seq 3 | tail -1")
    assert shell.made_a_copy


def test_the_setting_and_the_variable_turn_it_off(shell):
    TapKeeper(shell.home).tick(AutoWatchSettings(tap=False))
    shell.run("seq 3 | tail -1")
    assert not shell.made_a_copy
    TapKeeper(shell.home).tick(AutoWatchSettings())
    for value in ("1", "true", "Yes"):
        shell.environ["RUNTEND_DISABLE"] = value
        shell.run("seq 3 | tail -1")
        assert not shell.made_a_copy
    shell.environ["RUNTEND_DISABLE"] = "False"
    shell.run("seq 3 | tail -1")
    assert shell.made_a_copy


def test_the_tap_of_an_earlier_plugin_stays_off(shell):
    TapKeeper(shell.home).tick(AutoWatchSettings())
    assert (shell.home.root / "tap.off").exists()


def test_the_copy_is_private_and_the_link_reads_it(shell, tmp_path):
    temp = tmp_path / "temp"
    temp.mkdir()
    shell.environ["TMPDIR"] = str(temp)
    with shell.start(f"{JOB} 2>&1 | tail -5", stdin=subprocess.PIPE) as process:
        assert the_copy(shell).stat().st_mode & 0o777 == 0o600
        assert shell.copies.stat().st_mode & 0o777 == 0o700
        assert list(temp.iterdir()) == []
        assert read_by_the_link(process) == [["step=1 loss=nan"]]


def test_where_there_is_no_proc_the_link_reads_the_copy_by_its_name(shell, monkeypatch):
    monkeypatch.setattr(psutil, "LINUX", False)
    with shell.start(f"{JOB} | tail -5", stdin=subprocess.PIPE) as process:
        the_copy(shell)
        assert read_by_the_link(process) == [["step=1 loss=nan"]]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_where_the_home_cannot_be_written_the_copy_has_no_name(shell):
    shell.copies.rmdir()
    with shell.start(f"{JOB} | tail -5", stdin=subprocess.PIPE) as process:
        assert read_by_the_link(process) == [["step=1 loss=nan"]]
        (tee,) = [child for child in psutil.Process(process.pid).children(recursive=True) if child.name() == "tee"]
        assert Path(f"/proc/{tee.pid}/fd/3").stat().st_nlink == 0
        assert shell.finish(process).stdout == b"step=1,loss=nan\n"


def send_to_command(process, sent):
    if sent == signal.SIGHUP:
        # The shell first, as on a terminal. zsh 5.9 can crash, tapped or not, if its pipeline ends while it exits.
        process.send_signal(sent)
        process.wait(PATIENCE_S)
    os.killpg(process.pid, sent)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda s: s.name)
def test_a_signal_ends_the_command_as_it_would_and_the_copy_goes(shell, sent):
    outcomes = []
    for tapped in (False, True):
        # More than the pipes hold, so the filter has started by the time the file is there.
        command = "sh -c 'seq 99999; touch started; exec cat' | tail -5; echo went on"
        with shell.start(command, tapped=tapped, stdin=subprocess.PIPE) as process:
            eventually((shell.project / "started").exists)
            send_to_command(process, sent)
            assert shell.all_end()
            outcomes.append(shell.finish(process))
    assert outcomes[0] == outcomes[1]
    if sent == signal.SIGKILL:
        the_copy(shell)
        TapKeeper(shell.home).tick(AutoWatchSettings())
    assert list(shell.copies.iterdir()) == []


def test_the_link_leaves_the_copy_of_a_running_job_and_signals_nobody(shell):
    (shell.copies / f"runtend-tap.{os.getpid()}").touch()  # Its id has passed to another process.
    with shell.start(f"{JOB} | tail -5", stdin=subprocess.PIPE):
        copy = the_copy(shell)
        TapKeeper(shell.home).tick(AutoWatchSettings())
        assert list(shell.copies.iterdir()) == [copy]


def test_a_copy_is_bounded_and_the_output_is_whole(shell):
    size = 2 * FULL_BYTES + 4096
    job = f"sh -c 'yes | head -c {size}; touch printed; exec cat'"
    with shell.start(f"{job} | grep -c y", stdin=subprocess.PIPE) as process:
        eventually((shell.project / "printed").exists)
        (copy,) = shell.copies.iterdir()
        eventually(lambda: copy.stat().st_size in (FULL_BYTES, 2 * FULL_BYTES))
        assert int(shell.finish(process).stdout) == size // 2


def test_with_twelve_copies_there_is_no_room_for_another(shell):
    for number in range(12):
        (shell.copies / f"runtend-tap.0{number}").touch()
    with shell.start("sh -c 'seq 99999; touch printed; exec cat' | tail -1", stdin=subprocess.PIPE) as process:
        eventually((shell.project / "printed").exists)
        assert len(list(shell.copies.iterdir())) == 12
        assert shell.finish(process).stdout == b"99999\n"


def test_a_copy_that_cannot_be_written_changes_nothing(shell):
    def forbid_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    shell.assert_unchanged(f"set -o pipefail; seq 99999 | tail -1; {STATUSES}", preexec_fn=forbid_files)
    assert shell.made_a_copy


def test_a_folder_that_goes_before_the_job_starts_changes_nothing(shell):
    outcome = shell.run(f'set -o pipefail; rmdir "{shell.copies}" && seq 99999 | tail -1')
    assert (outcome.status, outcome.stdout, outcome.stderr) == (0, b"99999\n", b"")


def test_a_pipeline_gets_one_copy_though_its_last_filter_comes_first_in_another(shell):
    command = "sh -c 'seq 99999; touch printed; exec cat' | grep 1 | tail -2 && seq 3 | tail -2"
    with shell.start(command, stdin=subprocess.PIPE):
        eventually((shell.project / "printed").exists)
        assert len(list(shell.copies.iterdir())) == 1


@pytest.mark.parametrize("name", ["{}/own.sh", "$HOME/own.sh", "~/own.sh"])
def test_bash_still_reads_the_persons_own_file_and_passes_it_on(tmp_path, name):
    shell = AgentShell("bash", tmp_path)
    (shell.person / "own.sh").write_text("echo own")
    own = name.format(shell.person)
    shell.files["describe"] = "echo $BASH_ENV"
    shell.environ["RUNTEND_BASH_ENV"] = own
    assert shell.run("bash describe | tail -2").stdout.decode().split() == ["own", "own", own]
    assert shell.made_a_copy


@pytest.mark.parametrize("start", ["", "ZDOTDIR=~/moved", "export ZDOTDIR=~/moved"])
@pytest.mark.parametrize("inner", ["-c", "-lc"])
def test_zsh_still_reads_the_persons_own_files_under_codexs_two_shells(tmp_path, start, inner):
    shell = AgentShell("zsh", tmp_path)
    shell.files["describe"] = "env | sort"
    (shell.person / "moved").mkdir()
    for name in (".zshenv", ".zprofile", "moved/.zshenv", "moved/.zprofile"):
        (shell.person / name).write_text(f"echo {name}\n{start}")
    command = f"__CODEX_SNAPSHOT=1\nexec zsh {inner} 'echo $ZDOTDIR; sh describe | tail -99'"
    shell.assert_unchanged(command)
    assert shell.made_a_copy == (inner == "-c")


def test_a_shell_that_reads_a_script_only_loses_the_variables(shell):
    environ = shell.environ | loading_variables(shell.plugin)
    said = subprocess.check_output([shell.program], input=b"typeset -f; echo $BASH_ENV$ZDOTDIR", env=environ)
    assert said == b"\n"
