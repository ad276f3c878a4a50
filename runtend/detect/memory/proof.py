"""What proves that an error was fixed: the same check, run to its end, with success."""

import re

from runtend.text.commands import written_files
from runtend.text.display import brief
from runtend.text.output.errors import has_non_finite_number
from runtend.text.shell import SimpleCommand, simple_commands

ALIKE = 0.6  # Two wordings of one check have at least this share of their words in common.

_TOKEN = re.compile(r"[\w./-]+")
_NOT_THE_CHECK = re.compile(
    r"^cd \S+ && "  # `cd app && `
    r"|\s*2>&1"
    r"|\s*\|\s*(?:tail|head|tee)\b.*$"  # `| tail -20`
)
_ONLY_ASKS = {"-h", "--help", "--version", "--dry-run", "--collect-only"}


def check_of(command: str) -> str:
    """Return the part of a command that checks. One that prepares and then checks is known by its last line."""
    return brief(_NOT_THE_CHECK.sub("", command.strip().rpartition("\n")[2]), 300)


def is_same_check(failed: str, now: str) -> bool:
    """Return whether `now` repeats the check that failed, perhaps in other words.

    A different check proves nothing, and nor does a command that only names this one.
    """
    before = set(_TOKEN.findall(failed))
    after = set(_TOKEN.findall(now))
    if not before or (after - before) & _ONLY_ASKS:
        return False
    only_adds_words = before <= after
    shares_most_words = len(before & after) >= ALIKE * len(before | after)
    if not (only_adds_words or shares_most_words):
        return False

    ran_before = [_what_runs(command) for command in simple_commands(failed)]
    runs_now = [_what_runs(command) for command in simple_commands(now)]
    if not (ran_before and runs_now):
        return before == after
    # The exit status is that of the last command.
    last_before = ran_before[-1]
    last_now = runs_now[-1]
    return last_now[: len(last_before)] == last_before


def _what_runs(command: SimpleCommand) -> list[str]:
    """Return the program and its first operand, such as a script. `python -m pytest` runs `pytest`."""
    words = [command.program, *command.arguments]
    if command.program.startswith("python") and words[1:2] == ["-m"]:
        words = words[2:]
    return [word for word in words if not word.startswith("-")][:2]


def shows_a_healthy_run(command: str, output: str) -> bool:
    """Return whether the output is there to see, and is sound. After a job's trouble, status 0 says too little."""
    return not written_files(command) and not has_non_finite_number(output)
