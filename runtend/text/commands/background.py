"""What a command line leaves running behind it, and whether it ends what an earlier one has left."""

import glob
import posixpath
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from runtend.text.commands.effects import ASKS_STATUS, LOOKS, SLEEPS, begins, does
from runtend.text.commands.launchers import runs_elsewhere
from runtend.text.shell import SimpleCommand, base_name, simple_commands, skip_options

_KILLS = begins(
    r"(?:xargs (?:-\S+ )*)?(?:p?kill(?! -0)|killall|fkill|kill-port|fuser (?:\S+ )*-\w*k\w*)"
    r"|(?!git |docker |podman )(?:\S+ ){0,2}?(?:\S*[/:_-])?(?:stop|restart|shutdown)(?:[:._-]\S*)?"  # `make stop-api`
)
_TAKE_NO_TIME = ("cd", "source", ".", "export", "mkdir")
_EXPANSION = re.compile(r"\$\([^)]*\)|\$\{[^}]*\}|\$[\w$!]+|`[^`]*`")


@dataclass(frozen=True)
class BackgroundWork:
    """One file that a command in the background writes its output to."""

    file: str  # As it was written, with any variables.
    piped_from: tuple[str, ...] = ()  # If a `tee` writes the file, the words of the command before it.
    folder: str = ""  # Where the line's `cd` has led.
    begins_its_file: bool = False  # It empties the file at once, so what that holds a moment later is its own.

    @property
    def may_write_anything(self) -> bool:
        """Whether its file's whole name is in a variable."""
        return self.may_write("")

    def may_write(self, name: str) -> bool:
        """Return whether a file of that name, without its folder, can be this one."""
        pattern = "*".join(map(glob.escape, _EXPANSION.split(self.file)))
        return fnmatchcase(name, base_name(pattern))


def background_work(line: str) -> list[BackgroundWork]:
    """Return the outputs of the work that the line starts, and neither waits for nor ends."""
    work: list[BackgroundWork] = []
    earlier = SimpleCommand(("",))
    folder = ""
    for command in simple_commands(line):
        if command.program == "cd":
            folder = posixpath.join(folder, *skip_options(command.arguments))
        is_left = command.background or "setsid" in command.wrappers
        if not is_left and (command.program == "wait" or does(command, _KILLS)):
            work = []
        elif is_left and command.program == "tee":
            work += [BackgroundWork(file, earlier.words) for file in skip_options(command.arguments)]
        elif is_left and _is_work(command):
            at_once = _begins_its_files(command, earlier)
            work += [BackgroundWork(file, (), folder, at_once) for file in _output_files(command)]
        earlier = command
    return work


def ends_processes(line: str) -> bool:
    """Return whether the line may end a process. It leans to yes, which only keeps an end from being told."""
    return any(does(command, _KILLS) for command in simple_commands(line))


def _is_work(command: SimpleCommand) -> bool:
    """A tunnel or a `logs --follow` is only a window on something else, and may well be silent."""
    only_looks = does(command, LOOKS, SLEEPS, ASKS_STATUS) or "port-forward" in command.arguments
    return not only_looks and runs_elsewhere(" ".join(command.words[:3])) is None


def _begins_its_files(command: SimpleCommand, earlier: SimpleCommand) -> bool:
    """Under `sudo` nobody can see whether it still has them open."""
    waits_its_turn = earlier.background and earlier.after != "&" and earlier.program not in _TAKE_NO_TIME
    if waits_its_turn or "sudo" in command.wrappers or not command.outputs:
        return False
    return not any(output.operator.endswith(">>") for output in command.outputs)


def _output_files(command: SimpleCommand) -> list[str]:
    if "nohup" in command.wrappers and not command.outputs:
        return ["nohup.out"]
    return [output.file for output in command.outputs if output.file]
