"""Generated commands give the same bytes, statuses, files and processes with the tap as without it."""

import resource
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hosts.tap.agent_shell import AgentShell
from tests.hosts.tap.test_hosts_grep import SNAPSHOT

pytestmark = pytest.mark.slow

# Each flood is more than the pipes hold, so whether a reader leaves before its end is never a matter of timing.
JOBS = r"""
# zsh 5.9 can crash, tapped or not, if its pipeline ends while it exits. So it is hung up on first, as on a terminal.
hang_up_on_zsh() {
  if [ "$1" = HUP ] && [ "$SHELL" = zsh ]; then
    kill -HUP $PPID
    while read -r _ _ _ parent _ </proc/$$/stat && [ "$parent" = $PPID ]; do :; done
  fi
}
case $1 in
  short) echo 1 out; echo 1 err >&2; printf '12 no end of line' ;;
  fails) echo 1 out; exit 3 ;;
  flood) exec seq 99999 ;;
  writers) for n in 1 2 3; do seq 2000 | while read -r _; do echo 1 same; done & done; wait ;;
  orphan) (seq 9999; echo saved >result) & ;;
  saves) seq 99999 && echo saved >result ;;
  binary) printf '1\000\377\n\r' ;;
  dies) echo 1 out; kill -"$2" $$ ;;
  group) yes | head -99999; yes | head -99999; hang_up_on_zsh "$2"; kill -"$2" 0 ;;
esac
"""
FLOODS = ["sh jobs flood", "sh jobs saves", "(sh jobs flood && sh jobs fails)"]
OTHER_JOBS = [
    *("sh jobs short", "sh jobs fails", "sh jobs writers", "sh jobs orphan", "sh jobs binary", "cat file"),
    *("sh jobs dies TERM", "sh jobs dies KILL", "sh jobs dies INT", "sh jobs dies HUP"),
    *("{ sh jobs short; sh jobs fails; }", "cat file | sh jobs flood"),
]
WHOLE_READERS = [
    *("tail -3", "tail -n 1 2>&1", "tail -c 5", "tail -2 | head -1", "grep 1", "grep -c 1", "grep nothing"),
    *("grep -v 2 | tail -2", "grep 1 | grep -c 2", "grep -E '9{4}' | wc -l"),
]
OTHER_READERS = ["tail -2 > out", "tail -2 > /dev/full", "sort | tail -1", "tee log | tail -1", "tail -n +2"]
EARLY_READERS = [
    *("head -1", "grep -q 1", "grep -m1 1", "grep '['", "grep . | head -1", "tail -1 file", "tail --nonsense"),
    *("grep . > /dev/full", "{ read -r first; tail -1; }", "{ tail -1 file; cat; }", "grep one file"),
]
QUIET_STARTS = ["", "set -o pipefail; ", "set -e; ", "set -eo pipefail; ", "cd . && ", "export A=b; "]
TELLING_STARTS = [
    *("command -v tail grep; ", "typeset -f; ", "ulimit -f 1; ", "trap 'echo failed' ERR; ", "trap '' PIPE; "),
    "tail -f file >/dev/null 2>&1 & echo $! >pid; ",
]
PLAIN_PLACES = ["{}", "! {}", "{} && echo good", "{} || echo bad"]
OTHER_PLACES = ["{} & wait $!", 'echo "$({})"', "for n in 1 2; do {}; done", "({}) > all", "f() {{ {}; }}; f"]
STATUSES = 'echo "$? ${PIPESTATUS[*]-} ${pipestatus[*]-}"'
# By what `grep` is. A host's function is not tapped in a command that asks for each stage's status.
ENDINGS = {"program": STATUSES, "function": "echo $?"}
SNAPSHOTS = {"program": [None, ""], "function": [SNAPSHOT]}
EXAMPLES = {"program": 120, "function": 50}


def mostly(usual, unusual):
    return st.sampled_from([*usual] * (6 * len(unusual) // len(usual)) + unusual)


@st.composite
def pipelines(draw):
    kind = draw(st.sampled_from(["whole"] * 6 + ["early", "early", "signal"]))
    if kind == "signal":
        return f"sh jobs group {draw(st.sampled_from(['INT', 'TERM', 'HUP']))} | tail -1"
    if kind == "early":
        return f"{draw(st.sampled_from(FLOODS))} 2>/dev/null | {draw(st.sampled_from(EARLY_READERS))}"
    job = draw(st.sampled_from(FLOODS + OTHER_JOBS))
    redirect = draw(st.sampled_from([" 2>&1", " 2>err", " 2>/dev/full"]))
    pipeline = f"{job}{redirect} | {draw(mostly(WHOLE_READERS, OTHER_READERS))}"
    return draw(mostly(PLAIN_PLACES, OTHER_PLACES)).format(pipeline)


@st.composite
def commands(draw, ending):
    parts = draw(st.lists(pipelines(), min_size=1, max_size=2))
    start = draw(mostly(QUIET_STARTS, TELLING_STARTS))
    return start + "; ".join(f"{part}; {ending}" for part in parts)


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


def ignore_broken_pipes():
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and /proc")
@pytest.mark.parametrize("name", ["bash", "zsh"])
@pytest.mark.parametrize("grep", ["program", "function"])
def test_a_command_does_the_same_with_the_tap(name, grep, tmp_path):
    shell = AgentShell(name, tmp_path, host="claude-code")
    shell.files["jobs"] = JOBS
    shell.environ["SHELL"] = name
    copied = []

    @settings(max_examples=EXAMPLES[grep])
    @given(
        command=commands(ENDINGS[grep]),
        snapshot=st.sampled_from(SNAPSHOTS[grep]),
        inherited=st.sampled_from([None, None, limit_files, ignore_broken_pipes]),
        full_output=mostly([False], [True]),
    )
    def check(command, snapshot, inherited, full_output):
        with ExitStack() as stack:
            options = {"snapshot": snapshot, "preexec_fn": inherited}
            # With no tap at all, zsh 5.9 itself crashes now and then if it has a background job and cannot print.
            if full_output and not (name == "zsh" and " & " in command):
                options["stdout"] = stack.enter_context(Path("/dev/full").open("wb"))
            assert not shell.assert_unchanged(command, **options).leaves_processes
        assert list(shell.copies.iterdir()) == []
        copied.append(shell.made_a_copy)

    check()
    print(f"{sum(copied)} of {len(copied)} were copied")
    assert sum(copied) > len(copied) / 3
