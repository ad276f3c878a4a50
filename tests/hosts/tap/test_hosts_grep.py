"""The tap in front of the function that Claude Code puts in grep's place."""

import signal
import subprocess

import pytest

from tests.hosts.tap.agent_shell import AgentShell
from tests.hosts.tap.test_tap import STATUSES, send_to_command
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# As in Claude Code, a subshell runs another program with options of its own. This one refuses what GNU's grep takes.
SNAPSHOT = """
shopt -s expand_aliases
grep() {
  if [[ $1 == '1|' ]]; then echo 'empty expression' >&2; return 2; fi
  (ARGV0=ugrep command grep -n "$@")
}
"""
COPIED = [
    "seq 20 | grep 2",
    "seq 20 2>&1 | grep -vE '^1|2$' | tail -3",
    "seq 3 | grep 9 || echo none; seq 4 | grep 4; echo $?",
    "set -e; seq 3 | grep 9; echo unreached",
    "! seq 3 | grep 9",
    "sh -c 'echo a; kill -KILL $$' | grep a && echo on",
    "sh -c 'echo a; kill -INT $$' 2>&1 | grep a; touch cleaned",
    "sh -c 'echo a; ulimit -c 0; kill -QUIT $$' | grep a && echo on",
    "set -e; sh -c 'exec >&-; seq 99999 > late' | grep 9",
    "grep one file; seq 3 | tail -1",
]
LEFT_ALONE = [
    f"(seq 3; exit 3) | grep 2; {STATUSES}",
    "set -o pipefail; sh -c 'kill -KILL $$' | grep a",
    "seq 20 | grep 1 | grep 2",
    "seq 3 | grep 2; grep one file",
    "sh -c 'seq 999999; echo $? >status' | grep '1|'",
    "yes | grep y | head -1",
]


@pytest.fixture(params=["bash", "zsh"])
def shell(request, tmp_path):
    return AgentShell(request.param, tmp_path, host="claude-code")


@pytest.mark.parametrize("command", COPIED)
def test_a_copied_command_gives_the_same_result(shell, command):
    shell.assert_unchanged(command, snapshot=SNAPSHOT)
    assert shell.made_a_copy
    assert list(shell.copies.iterdir()) == []


@pytest.mark.parametrize("command", LEFT_ALONE)
def test_any_other_command_is_left_alone(shell, command):
    shell.assert_unchanged(command, snapshot=SNAPSHOT)
    assert not shell.made_a_copy


@pytest.mark.parametrize("snapshot", [f"{SNAPSHOT}set -o pipefail", SNAPSHOT.replace("ARGV0=ugrep", "")])
def test_so_is_one_under_the_persons_pipefail_or_with_their_own_function(shell, snapshot):
    shell.assert_unchanged("seq 20 | grep 2", snapshot=snapshot)
    assert not shell.made_a_copy


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda s: s.name)
def test_a_signal_ends_the_command_as_it_would_and_the_copy_goes(shell, sent):
    outcomes = []
    for tapped in (False, True):
        command = "sh -c 'seq 99999; touch started; exec cat <&7' | grep x; echo went on"
        with shell.start(command, tapped=tapped, snapshot=f"{SNAPSHOT}exec 7<&0", stdin=subprocess.PIPE) as process:
            eventually((shell.project / "started").exists)
            assert bool(list(shell.copies.iterdir())) == tapped
            send_to_command(process, sent)
            assert shell.all_end()
            outcomes.append(shell.finish(process))
    assert outcomes[0] == outcomes[1]
    assert list(shell.copies.iterdir()) == []
