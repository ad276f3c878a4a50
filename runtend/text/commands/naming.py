"""What a person would call a command, and whether it could be allowed without being asked about each time."""

import re

from runtend.text.commands import effects
from runtend.text.commands.checks import is_check
from runtend.text.commands.effects import begins, changes_files, does, plain_words
from runtend.text.shell import SimpleCommand, simple_commands

_NEVER_ASKS = ("cd", "read", "sleep")
_WORD = r" [a-z][\w:-]*(?= |$)"
_NAME = re.compile(
    rf"(?:gh (?!api)\w+|\S+ run|docker compose|python[\d.]* -m){_WORD}"  # `gh pr view`, `npm run lint`
    rf"|(?:git|gh|go|cargo|npm|pnpm|yarn|bun|pip3?|uv|make|just|docker|kubectl|dotnet|mvn|gradlew?|brew){_WORD}"
    r"|\S+"
)
# Not `git diff` and the like. Hosts allow those already, so something else in the line has asked.
_ONLY_READS = begins("gh (?:pr|issue|run) (?:view|list|diff|checks)|go (?:doc|list)")
# A name is what would be allowed, so it must say by itself that it is a check. `python` does not.
_NAMED_AS_A_CHECK = re.compile(
    r"(?:^| )(?:py)?(?:test|[\w-]*lint|type-?check|vet|clippy|tsc|mypy|jest|vitest)(?::\S+)?$"
)
_RISKY_TASK = re.compile("fix|deploy|publish|release|prod|reset|clean|update")


def command_name(command: SimpleCommand) -> str:
    """Return its program, with the subcommand if that says what it does."""
    found = _NAME.search(plain_words(command))
    if not found:
        return ""
    return found[0]


def asking_commands(line: str) -> list[SimpleCommand]:
    """Return the parts of a line that may have needed permission: those that do more than look, or else its first."""
    commands = [command for command in simple_commands(line) if command.program not in _NEVER_ASKS]
    working = [command for command in commands if changes_files(command) or not does(command, effects.LOOKS)]
    return working or commands[:1]


def is_harmless(command: SimpleCommand) -> bool:
    """Return whether everything that goes by this command's name only reads, or checks the project."""
    name = command_name(command)
    if command.wrappers or _RISKY_TASK.search(name):
        return False
    return does(command, _ONLY_READS) or (is_check(command) and bool(_NAMED_AS_A_CHECK.search(name)))
