"""What proves that an error was fixed: the same check, run to its end, with success."""

import re

from runtend.text.calls import written_files
from runtend.text.display import brief
from runtend.text.shell import SimpleCommand, simple_commands

ALIKE = 0.6

_TOKEN = re.compile(r"[\w./-]+")
_NOT_THE_CHECK = re.compile(r"^cd \S+ && |\s*2>&1|\s*\|\s*(?:tail|head|tee)\b.*$")
_ONLY_ASKS = {"-h", "--help", "--version", "--dry-run", "--collect-only"}
_NOT_FINITE = re.compile(r"(?i)\b(?:nan|inf)\b")
# What the hosts answer for a command that has not ended.
_GOES_ON = re.compile(r"(?i)\b(?:running in|moved to) (?:the )?background|still running|running with session id")


def check_of(command: str) -> str:
    """A command that prepares and then checks is known by its last line."""
    return brief(_NOT_THE_CHECK.sub("", command.strip().rpartition("\n")[2]), 300)


def is_same_check(failed: str, now: str) -> bool:
    """It may be reworded, but a different check proves nothing, and nor does a command that only names this one."""
    before = set(_TOKEN.findall(failed))
    after = set(_TOKEN.findall(now))
    is_alike = bool(before) and (before <= after or len(before & after) >= ALIKE * len(before | after))
    if not is_alike or (after - before) & _ONLY_ASKS:
        return False
    ran_before = [_what_runs(command) for command in simple_commands(failed)]
    runs_now = [_what_runs(command) for command in simple_commands(now)]
    if not (ran_before and runs_now):
        return before == after
    # The exit status is that of the last command.
    return runs_now[-1][: len(ran_before[-1])] == ran_before[-1]


def _what_runs(command: SimpleCommand) -> list[str]:
    """Its program and its first operand, such as a script or a subcommand. `python -m pytest` runs `pytest`."""
    words = [command.program, *command.arguments]
    if command.program.startswith("python") and words[1:2] == ["-m"]:
        words = words[2:]
    return [word for word in words if not word.startswith("-")][:2]


def shows_a_healthy_run(command: str, output: str) -> bool:
    """For a check that was in trouble as a job, where exit status 0 says too little."""
    return not written_files(command) and not _NOT_FINITE.search(output)


def says_it_goes_on(output: str) -> bool:
    return bool(_GOES_ON.search(output))
