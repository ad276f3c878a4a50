"""Reads a tool's name and its arguments into a `Call`."""

import re

from runtend.text.calls import arguments
from runtend.text.calls.arguments import essential_text, first_given
from runtend.text.calls.call import Call
from runtend.text.calls.passages import Passage, read_by_commands, read_by_tool
from runtend.text.commands import effects
from runtend.text.commands.effects import changes_files, does, undone_path
from runtend.text.commands.powershell import powershell_commands, starts_with_a_cmdlet
from runtend.text.commands.runners import is_test_command
from runtend.text.shell import SimpleCommand, simple_commands

_EDITING_TOOL = re.compile(r"(?i)edit|write(?!_stdin)|patch|replace")
_READING_TOOL = re.compile(r"(?i)read|view|grep|glob|search|list|^ls$|find")
_WAITING_TOOL = re.compile(
    r"(?i)(?:job|task|bash)_?(?:output|list|status)|^wait|sleep|list_agents|(?:watch|observer)_status"
)
_BOOKKEEPING_TOOL = re.compile(r"(?i)todo|update_plan|task_?(?:create|update|get)")
_POWERSHELL_TOOL = re.compile(r"(?i)pwsh|powershell")

_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add) File: (\S+)")
_LEAVES_THE_TREE = re.compile(r"""(?:^|[\s;&])(?:cd |["']?[/~$]|\.\.)""")


def is_bookkeeping(tool: str) -> bool:
    return bool(_BOOKKEEPING_TOOL.search(tool))


def read_call(tool: str, given: dict[str, str]) -> Call:
    path = first_given(given, arguments.PATH)
    command = first_given(given, arguments.COMMAND)
    if command and not path:  # With a path, it is an editor's own command, such as `view`.
        return _read_command(command, _simple_commands(tool, command), given)

    text = essential_text(given)
    if _EDITING_TOOL.search(tool) and command != "view":
        return _read_edit(text, path, command, given)
    if _WAITING_TOOL.search(tool) or tool == "write_stdin" or given.get("command") == "":
        return Call(text, waits=True, sleeps="sleep" in tool.lower(), typed="chars" in given)
    if path and (command == "view" or "read" in tool.lower()):
        return Call(text, reads=read_by_tool(path, given), may_mend=False)
    runs = not (path or _READING_TOOL.search(tool))
    return Call(text, runs=runs, may_mend=runs, typed="keystrokes" in given)


def _read_edit(text: str, path: str, command: str, given: dict[str, str]) -> Call:
    patched = _PATCHED_FILE.search(text)
    if patched and not path:
        path = patched[1]
    return Call(
        text,
        edits=True,
        may_mend=not path.endswith(".md"),
        path=path,
        old=first_given(given, arguments.OLD),
        new=first_given(given, arguments.NEW),
        undoes=command.startswith("undo"),
    )


def _simple_commands(tool: str, line: str) -> tuple[SimpleCommand, ...]:
    if _POWERSHELL_TOOL.search(tool) or starts_with_a_cmdlet(line):
        return powershell_commands(line)
    return simple_commands(line)


def _read_command(line: str, parts: tuple[SimpleCommand, ...], given: dict[str, str]) -> Call:
    changes = [part for part in parts if changes_files(part)]
    programs = [part for part in parts if part not in changes and not does(part, effects.LOOKS, effects.SLEEPS)]
    undone = undone_path(parts)

    sleeps = any(does(part, effects.SLEEPS) for part in parts)
    asks_status = any(does(part, effects.ASKS_STATUS) for part in parts)
    tails_a_log = not programs and "|" not in line and any(part.program == "tail" for part in parts[:2])

    reads: tuple[Passage, ...] = ()
    if not (programs or changes):
        reads = read_by_commands(parts)

    # After a program, only the last part can have given the exit status.
    may_give_status = parts
    if programs:
        may_give_status = parts[-1:]

    return Call(
        line,
        edits=bool(changes),
        runs=bool(programs) or not parts,
        waits=not changes and (sleeps or asks_status or tails_a_log),
        sleeps=sleeps,
        reads=reads,
        may_mend=not all(does(part, effects.MENDS_NOTHING) for part in [*changes, *programs]),
        shell=True,
        typed=any(name in given for name in arguments.TYPED),
        needs_shell=any(does(part, effects.NEEDS_A_SHELL) for part in parts),
        probes=any(does(part, effects.PROBES) for part in may_give_status),
        only_prints=all(does(part, effects.ONLY_PRINTS) and part.arguments for part in parts),
        tests=any(map(is_test_command, programs)),
        only_tests=all(is_test_command(part) or part.program == "cd" for part in parts),
        backgrounds="true" in given.get("run_in_background", "").lower(),
        edits_in_place=_edits_in_place(line, changes),
        path=undone,
        undoes=bool(undone),
    )


def _edits_in_place(line: str, changes: list[SimpleCommand]) -> bool:
    if not changes or _LEAVES_THE_TREE.search(line):
        return False
    return all(does(change, effects.EDITS_IN_PLACE) for change in changes)
