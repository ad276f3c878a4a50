"""Commands that test, lint or build, and the filters through which an agent looks at their output."""

import re
from typing import NamedTuple

from runtend.text.commands import effects
from runtend.text.commands.effects import begins, changes_files, does
from runtend.text.commands.runners import is_test_command
from runtend.text.shell import SimpleCommand, simple_commands

_CHECKS = begins(
    r"(?!git |gh |docker |kubectl |curl )(?:\S+ ){0,3}?"  # It is among the first four words, as in `npm run lint`.
    r"(?:[\w-]*lint|build|check|type-?check|compile|verify|validate|vet|clippy|tsc|mypy|pyright)(?::\S+)?"
    r"|make(?! [a-z])"
)
# A task or a script can run anything, so only its output tells whether it was a check.
_TASKS = begins(
    r"make|just|task|mise|rake|nox|ninja|cmake|bazel|mvnw?|gradlew?|sbt|mix|xcodebuild|turbo|nx"
    r"|(?:npm|pnpm|yarn|bun|deno) (?:\S+ ){0,2}?(?:run|task)"
    r"|(?:python[\d.]*|node|tsx|ruby|(?:ba|z)?sh) (?:-[\w-]+ )*[\w./-]+\.\w+|\S+\.(?:sh|py)"
)
_COMPILES = begins(r"(?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?)(?:-\d+)?|javac|swiftc")
# It prints what some other run has said, whatever that is named.
_FETCHES = begins(r"(?:\S+ ){0,3}?logs?|journalctl|curl|wget|ssh \S+ (?:cat|tail)")
# So may a script or a task that has such a word among its first three, as in `python parse.py old.log`.
_RETELLS = re.compile(
    r"(?:\S+ ){0,2}(?:[^\s-]\S*[/_.:-])?"
    r"(?:logs?|out|txt|reports?|show|print|view|parse|summary|summari[sz]e|analy[sz]e|replay)(?:[_.:-][^\s/]*)?(?: |$)"
)
# Go's compiler then prints its notes in the form of its errors.
_PRINTS_NOTES = re.compile("go .*-gcflags")
_FILTERS = begins("head|tail|[ef]?grep|rg|sed|awk|cut|sort|uniq|wc|tr|jq|cat|tee")
_INCIDENTAL = begins("cd|echo|true|source|export|set")
_ASSIGNMENT = re.compile(r"(?<!\S)[A-Z_][A-Z\d_]*=\S*")


class CheckRun(NamedTuple):
    check: tuple[str, ...]  # It is equal for lines that run the same checks in the same way.
    view: tuple[str, ...]  # The filters and redirections, which decide what is seen of the output.


def is_check(command: SimpleCommand) -> bool:
    if changes_files(command) or does(command, effects.LOOKS) or "--fix" in command.arguments:
        return False
    return is_test_command(command) or does(command, _CHECKS)


def may_be_a_check(command: SimpleCommand) -> bool:
    return is_check(command) or does(command, _COMPILES, _TASKS)


def may_run_checks(line: str) -> bool:
    """Return whether a runner's verdict in the line's output would be about the line's own work."""
    commands = simple_commands(line)
    if any(does(command, _FETCHES, _PRINTS_NOTES, effects.PRINTS_FILES) for command in commands):
        return False
    if any(does(command, _TASKS) and does(command, _RETELLS) and not is_check(command) for command in commands):
        return False
    return any(map(may_be_a_check, commands))


def read_check_run(line: str) -> CheckRun | None:
    """Return None unless the line runs checks, and does nothing else but filter their output."""
    commands = simple_commands(line)
    if not any(map(is_check, commands)):
        return None

    check = _ASSIGNMENT.findall(line)
    view = []
    for command in commands:
        words = " ".join([*command.wrappers, *command.words])
        view += [output.file for output in command.outputs if output.file]
        if is_check(command) or command.program == "cd":
            check.append(words)
        elif does(command, _FILTERS) and (command.reads_pipe or not changes_files(command)):
            view.append(words)
        elif changes_files(command) or not does(command, _INCIDENTAL):
            return None
    return CheckRun(tuple(check), tuple(view))
