"""Commands that end within moments on any project. If one seems to take long, it was waiting to be allowed."""

from runtend.text.commands.effects import begins, does
from runtend.text.commands.services import follows_output
from runtend.text.commands.usage import has_argument
from runtend.text.shell import MAX_CHARS, SimpleCommand, simple_commands

# Not `find`, `cp` or `du`, which walk trees, nor `git commit` or `git checkout`, which run hooks.
_INSTANT = begins(
    "cd|pwd|echo|printf|true|export|which|cat|head|tail|nl|wc|sed|awk|cut|sort|uniq|tr|jq|touch|mkdir|ln"
    "|git (?:status|diff|show|add|branch|rev-parse|ls-files|ls-tree|merge-base)"
    "|git log(?!.* (?:-[SGp]|--all))"  # These search or print the whole history.
)
_INSTANT_UNLESS_RECURSIVE = begins("ls|[ef]?grep|rm|chmod")
_RECURSIVE = r"-[a-zA-Z]*[rR][a-zA-Z]*|--recursive"


def is_instant(line: str) -> bool:
    commands = simple_commands(line)
    if not commands or len(line) > MAX_CHARS or follows_output(line):
        return False
    return all(map(_is_instant, commands))


def _is_instant(command: SimpleCommand) -> bool:
    if command.wrappers:  # `sudo` may ask for a password.
        return False
    if does(command, _INSTANT_UNLESS_RECURSIVE):
        return not has_argument(command.arguments, _RECURSIVE)
    return does(command, _INSTANT)
