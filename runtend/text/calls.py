"""What a tool call does, told from its arguments, whichever host made it."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from runtend.text.shell import SimpleCommand, simple_commands, skip_options

LAST_LINE = 10**9

# Arguments that say how to run a call, or explain it to a person, and not what it is.
_INCIDENTAL = re.compile(r"description|justification|timeout|yield_time|max_output|background|^wait$|^block$")
_TYPED = ("keystrokes", "chars")
_COMMAND = ("command", "cmd", "script", *_TYPED)
_PATH = ("file_path", "path", "filename", "notebook_path")
_OLD = ("old_string", "old_str", "oldText", "old_text")
_NEW = ("new_string", "new_str", "newText", "new_text", "content", "file_text", "new_source", "edits")

_EDITING_TOOL = re.compile(r"(?i)edit|write(?!_stdin)|patch|replace")
_READING_TOOL = re.compile(r"(?i)read|view|grep|glob|search|list|^ls$|find")
_WAITING_TOOL = re.compile(
    r"(?i)(?:job|task|bash)_?(?:output|list|status)|^wait|sleep|list_agents|(?:watch|observer)_status"
)
_BOOKKEEPING_TOOL = re.compile(r"(?i)todo|update_plan|task_?(?:create|update|get)")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add) File: (\S+)")


def _begins(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{alternatives})(?: |$)")


# Each is matched with a simple command's words.
_PRINTING = "cat|head|tail|nl|sed|bat"
_PROBING = r"[efz]?grep|rg|ag|command -v|which|type|test|\[\[?|diff|cmp|pgrep|lsof|git (?:diff|grep|check-ignore)"
_PRINTS_FILES = _begins(_PRINTING)
_PROBES = _begins(
    rf"(?:(?:xargs|ssh|docker|podman|kubectl) (?:\S+ )*?)?(?:{_PROBING}|pidof|git (?:config|merge-base|rev-parse))"
)
_ONLY_PRINTS = _begins("cat|head|tail|nl|sed|[efz]?grep|rg|cd")
_LOOKS = _begins(
    f"{_PRINTING}|{_PROBING}|cd|ls|wc|find|fd|awk|cut|sort|uniq|tr|echo|printf|pwd|file|stat|tree|du|df|jq|od|xxd|true"
    "|clear|export|source|set|git (?:log|show|status|blame|branch)"
)
_CHANGES = _begins(
    r"(?:sed|perl) (?:-\w+ )*-\w*i\S*|tee|mv|cp|rm|touch|mkdir|chmod|ln|patch|apply_patch"
    "|git (?:apply|checkout|restore|reset|stash|add|commit)"
)
_IN_PLACE = _begins("sed|perl")
_ELSEWHERE = re.compile(r"""(?:^|[\s;&])(?:cd |["']?[/~$]|\.\.)""")
_UNDOES = _begins(r"git (?:checkout (?:HEAD )?(?:-- )?|restore )([\w./-]*\.\w+|\.)|git reset --hard")
_MENDS_NOTHING = _begins(
    r"git (?:add|commit|push|tag)|gh pr|mypy|flake8|pylint|(?:ruff check|eslint|\w+ (?:run )?lint)(?!.*fix)"
)
_SLEEPS = _begins("sleep|wait")
_ASKS_STATUS = _begins(
    "pgrep|ps|squeue|sacct|qstat|nvidia-smi|kill -0|gh (?:run (?:view|list|watch)|pr checks)|kubectl get"
    "|docker (?:compose )?ps"
)
_TESTS = re.compile(  # In the first four words, as in `mise run test:unit` and `python -m pytest`.
    r"(?!git |gh )(?:\S+ ){0,3}?(?:\S*(?:\b|_|py|unit|vi|run|c|nex)tests?(?:\b|_)|jest|mocha|rspec|phpunit|tox)"
)
_FOR_A_SHELL = _begins(
    r"ls|cd|pwd|cat|head|tail|grep|rg|find|echo|which|whoami|ps|p?kill|killall|mkdir|rm|cp|mv|sed|git|make|python[\d.]*"
    "|pytest|pip3?|node|npm|pnpm|yarn|cargo|go|docker|curl|apt|apt-get"
)
_SETS_UP = re.compile(
    r"\b(?:install|uninstall|add|remove|update|upgrade|sync|start|restart|up|login|config|migrate|init|clean|prune|kill"
    r"|pkill|export|unset|source|ulimit|chown|mount|generate|tidy|fmt|format|pull|rebase|venv|download|ci|fix|setup)\b"
)
_LIKE = {
    "cat": "get-content gc",
    "ls": "get-childitem gci dir get-item get-location resolve-path",
    "cut": "measure-object select-object where-object sort-object format-table format-list out-string out-null",
    "grep": "select-string sls findstr",
    "test": "test-path",
    "which": "get-command",
    "cd": "set-location sl push-location pop-location",
    "echo": "write-output write-host",
    "sleep": "start-sleep wait-process wait-job",
    "ps": "get-process get-job tasklist",
    "tee": "set-content add-content out-file tee-object",
    "rm": "remove-item del",
    "mv": "move-item rename-item",
    "cp": "copy-item",
    "mkdir": "new-item",
}
_POWERSHELL = {name: posix for posix, names in _LIKE.items() for name in names.split()}
_POWERSHELL_TOOL = re.compile(r"(?i)pwsh|powershell")
_SETS_VARIABLE = re.compile(r"(?i)\$env:\w+ ?=")
_GET_CONTENT = re.compile(
    r"(?i)(?:get-content|gc)(?: -(?:literal)?path)? (?P<path>[^-].*?)"
    r"(?: -(?:(?P<head>totalcount|head|first)|(?P<tail>tail|last)) (?P<lines>\d+)| -raw| -wait| -encoding \S+)*"
)
_GIT_OPTIONS = re.compile(r"^git (?:(?:-[Cc] \S+|--no-pager) )+")
_RANGE = ("view_range", "start_line", "end_line", "offset")
_NUMBERS = re.compile(r"\W*\d[\W\d]*")
_LINES = re.compile(r"(?:sed -n (?P<first>\d{1,9}),|head -(?:n ?)?)(?P<last>\d{1,9})")


class Passage(NamedTuple):
    path: str
    first: int = 1
    last: int = LAST_LINE


@dataclass(frozen=True, slots=True)
class Call:
    text: str  # All that says what it is.
    edits: bool = False
    runs: bool = False  # It does more than look at or change files, so its result is a check of something.
    waits: bool = False
    sleeps: bool = False
    reads: tuple[Passage, ...] = ()
    may_mend: bool = True  # It may change what a check says. Looking, linting, committing and prose cannot.
    # Of a command.
    shell: bool = False
    typed: bool = False  # Sent as keys to a terminal that stays open.
    needs_shell: bool = False  # It would mean nothing to a pager, a debugger or a prompt.
    probes: bool = False  # It exits with 1 to say no.
    only_prints: bool = False  # So a prompt in its output is a file's text.
    tests: bool = False
    only_tests: bool = False  # So a failure is theirs.
    backgrounds: bool = False  # Its success is only that of a start.
    edits_in_place: bool = False  # Only files in the working tree, and it succeeds even if nothing matched.
    # Of an edit.
    path: str = ""
    old: str = ""
    new: str = ""
    undoes: bool = False

    @property
    def sets_up(self) -> bool:
        """Whether it changes the environment, as installing a package or starting a server does."""
        return bool(_SETS_UP.search(self.text[:400]))


def is_bookkeeping(tool: str) -> bool:
    return bool(_BOOKKEEPING_TOOL.search(tool))


def read_call(tool: str, given: dict[str, str]) -> Call:
    path = _first(given, _PATH)
    command = _first(given, _COMMAND)
    if command and not path:
        return _read_command(command, _parts(tool, command), given)
    text = " ".join(value for name, value in sorted(given.items(), key=_path_first) if not _INCIDENTAL.search(name))
    if _EDITING_TOOL.search(tool) and command != "view":
        patched = _PATCHED_FILE.search(text)
        path = path or (patched[1] if patched else "")
        old = _first(given, _OLD)
        new = _first(given, _NEW)
        undoes = command.startswith("undo")
        return Call(text, edits=True, may_mend=not path.endswith(".md"), path=path, old=old, new=new, undoes=undoes)
    if _WAITING_TOOL.search(tool) or tool == "write_stdin" or given.get("command") == "":
        return Call(text, waits=True, sleeps="sleep" in tool.lower(), typed="chars" in given)
    if path and (command == "view" or "read" in tool.lower()):
        return Call(text, reads=_passage(path, given), may_mend=False)
    runs = not (path or _READING_TOOL.search(tool))
    return Call(text, runs=runs, may_mend=runs, typed="keystrokes" in given)


def does_work(command: str) -> bool:
    """Unlike a command that only waits for something else, or looks at it."""
    return any(_changes(part) or not _is(part, _LOOKS, _SLEEPS, _ASKS_STATUS) for part in simple_commands(command))


def runs_tests(command: str) -> bool:
    return any(_is(part, _TESTS) for part in simple_commands(command))


def only_waits(command: str) -> bool:
    return all(_is(part, _SLEEPS, _ASKS_STATUS) or part.reads_pipe for part in simple_commands(command))


def written_files(command: str) -> list[str]:
    files: list[str] = []
    for part in simple_commands(command):
        files += [output.file for output in part.outputs if output.file]
        if part.program == "tee":
            files += skip_options(part.arguments)
        else:
            files += ()
    return files


def _path_first(argument: tuple[str, str]) -> tuple[bool, str]:
    return argument[0] not in _PATH, argument[0]


def _first(given: dict[str, str], names: tuple[str, ...]) -> str:
    return next((given[name] for name in names if name in given), "")


def _passage(path: str, given: dict[str, str]) -> tuple[Passage, ...]:
    """Unknown if some other number, such as a page, says which part is read."""
    others = (value for name, value in given.items() if name not in (*_PATH, *_RANGE, "limit"))
    if any(map(_NUMBERS.fullmatch, others)):
        return ()

    def numbers(*names: str) -> list[int]:
        return [int(number) for name in names for number in re.findall(r"\d{1,9}", given.get(name, ""))]

    first, *last = numbers(*_RANGE) or [1]
    return (Passage(path, first, max(first, *last) if last else first + min(numbers("limit") or [2000]) - 1),)


def _words(part: SimpleCommand) -> str:
    """With no folder, except that `bin/test` is not the shell's `test`."""
    if part.program == "test":
        program = part.words[0]
    else:
        program = part.program.removesuffix(".exe")
    return _GIT_OPTIONS.sub("git ", " ".join([_POWERSHELL.get(program.lower(), program), *part.arguments]))


def _is(part: SimpleCommand, *kinds: re.Pattern[str]) -> bool:
    words = _words(part)
    return any(kind.match(words) for kind in kinds)


def _changes(part: SimpleCommand) -> bool:
    writes = part.program in ("cat", "echo", "printf") and any(output.file for output in part.outputs)
    return writes or _is(part, _CHANGES)


def _parts(tool: str, command: str) -> tuple[SimpleCommand, ...]:
    """PowerShell is read as the POSIX commands that do the same. Its backslash parts folders, and escapes nothing."""
    if not (
        _POWERSHELL_TOOL.search(tool) or ("-" in (first := command.partition(" ")[0]) and first.lower() in _POWERSHELL)
    ):
        return simple_commands(command)
    return tuple(replace(part, words=_as_posix(part.words)) for part in simple_commands(command.replace("\\", "/")))


def _as_posix(words: tuple[str, ...]) -> tuple[str, ...]:
    if _SETS_VARIABLE.match(line := " ".join(words)):
        return ("export", *words)
    if not (read := _GET_CONTENT.fullmatch(line)):
        return words
    if read["lines"]:
        return ("tail" if read["tail"] else "head", "-n", read["lines"], read["path"])
    return ("cat", read["path"])


def _read_command(command: str, parts: tuple[SimpleCommand, ...], given: dict[str, str]) -> Call:
    changes = list(filter(_changes, parts))
    edits = bool(changes)
    sleeps = any(_is(part, _SLEEPS) for part in parts)
    programs = [part for part in parts if part not in changes and not _is(part, _LOOKS, _SLEEPS)]
    tails = not programs and any(part.program == "tail" for part in parts[:2]) and "|" not in command
    undone = next(filter(None, (_UNDOES.match(_words(part)) for part in parts)), None)
    return Call(
        command,
        edits=edits,
        runs=bool(programs) or not parts,
        waits=not edits and (sleeps or tails or any(_is(part, _ASKS_STATUS) for part in parts)),
        sleeps=sleeps,
        reads=() if programs or edits else _passages(parts),
        may_mend=not all(_is(part, _MENDS_NOTHING) for part in [*changes, *programs]),
        shell=True,
        typed=any(name in given for name in _TYPED),
        needs_shell=any(_is(part, _FOR_A_SHELL) for part in parts),
        probes=any(_is(part, _PROBES) for part in (parts[-1:] if programs else parts)),
        only_prints=all(_is(part, _ONLY_PRINTS) and part.arguments for part in parts),
        tests=any(_is(part, _TESTS) for part in programs),
        only_tests=all(_is(part, _TESTS) or part.program == "cd" for part in parts),
        backgrounds="true" in given.get("run_in_background", "").lower(),
        edits_in_place=edits and all(_is(part, _IN_PLACE) for part in changes) and not _ELSEWHERE.search(command),
        path=(undone[1] or ".") if undone else "",
        undoes=bool(undone),
    )


def _passages(parts: tuple[SimpleCommand, ...]) -> tuple[Passage, ...]:
    """What `cat a b`, `head -80 a` or `nl a | sed -n 1,80p` prints. Other filters leave it unknown."""
    found: list[Passage] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        span = _LINES.match(_words(following if following and part.writes_pipe else part))
        whole = part.program in ("cat", "nl", "bat") and not part.writes_pipe
        if _is(part, _PRINTS_FILES) and not part.reads_pipe and (span or whole):
            if span:
                first = int(span["first"] or 1)
                last = int(span["last"])
            else:
                first = 1
                last = LAST_LINE
            paths = skip_options(part.arguments, ["-n"] if span and not part.writes_pipe else [])
            found += [Passage(path.removeprefix("./"), first, last) for path in paths]
    return tuple(found)
