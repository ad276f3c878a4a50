"""What a tool call does, told from its arguments, whichever host made it."""

import re
from dataclasses import dataclass

# Arguments that say how to run a call, or explain it to a person, and not what it is.
_INCIDENTAL = re.compile(r"description|justification|timeout|yield_time|max_output|background|^wait$|^block$")
_COMMAND = ("command", "cmd", "keystrokes", "script")
_PATH = ("file_path", "path", "filename", "notebook_path")
_OLD = ("old_string", "old_str", "oldText", "old_text")
_NEW = ("new_string", "new_str", "newText", "new_text", "content", "file_text", "new_source", "edits")

_EDITING_TOOL = re.compile(r"(?i)edit|write(?!_stdin)|patch|replace")
_READING_TOOL = re.compile(r"(?i)read|view|grep|glob|search|list|^ls$|find")
_WAITING_TOOL = re.compile(r"(?i)(?:job|task|bash)_?(?:output|list|status)|^wait|sleep|(?:watch|observer)_status")
_BOOKKEEPING_TOOL = re.compile(r"(?i)todo|update_plan|task_?(?:create|update|get)")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add) File: (\S+)")

_QUOTED = re.compile(r"""(?s)<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\1\b|$)|'[^']*'|"(?:[^"\\]|\\.)*"?""")
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_LEAD = re.compile(r"[\s(]*(?:(?:sudo|time|while|until|if|!|do|then|xargs|timeout \S+|\w+=\S*)\s+)*")
_READS = re.compile(
    r"(?:cd|ls|cat|head|tail|nl|wc|grep|rg|egrep|find|fd|sed|awk|cut|sort|uniq|tr|echo|printf|pwd|which|type|file|stat"
    r"|diff|cmp|test|\[|tree|du|df|jq|od|xxd|true|clear|export|source|set|done|fi"
    r"|git (?:diff|log|show|status|grep|blame|branch))(?:\s|$)"
)
_CHANGES = re.compile(
    r"(?:sed|perl)\s+(?:-\w+\s+)*-\w*i|(?:cat|echo|printf)\b[^>]*(?<![\d&])>>?\s*(?!/dev/|&)[^\s>]"
    r"|(?:tee|mv|cp|rm|touch|mkdir|chmod|ln|patch|apply_patch|git (?:apply|checkout|restore|reset|stash|add))(?:\s|$)"
)
_UNDOES = re.compile(r"git (?:checkout (?:HEAD )?(?:-- )?|restore )([\w./-]*\.\w+|\.)(?:\s|$)|git reset --hard")
_IDLES = re.compile(r"(?:sleep|wait)(?:\s|$)")
_ASKS = re.compile(
    r"(?:pgrep|ps|squeue|sacct|qstat|nvidia-smi|kill -0|gh (?:run (?:view|list|watch)|pr checks)|kubectl get"
    r"|docker (?:compose )?ps)(?:\s|$)"
)
_PROBES = re.compile(r"(?:e?grep|rg|command -v|which|type|test|\[|diff|cmp|pgrep)\s")
_SETS_UP = re.compile(
    r"\b(?:install|uninstall|add|remove|update|upgrade|sync|start|restart|up|login|config|migrate|init|clean|prune|kill"
    r"|pkill|export|unset|source|ulimit|chown|mount|generate|tidy|fmt|format|pull|rebase|venv|download|ci|fix|setup)\b"
)
_REDIRECT = re.compile(r"(?:>>?\s*|\btee (?:-a )?)([^\s;&|>'\"]+)")


@dataclass(frozen=True, slots=True)
class Call:
    text: str  # All that says what it is.
    edits: bool = False
    runs: bool = False  # It does more than look at or change files, so its result is a check of something.
    waits: bool = False
    sleeps: bool = False
    probes: bool = False  # It fails, silently, to say no.
    backgrounds: bool = False  # Its success is only that of a start.
    path: str = ""
    old: str = ""
    new: str = ""
    undoes: bool = False

    @property
    def sets_up(self) -> bool:
        """Whether it changes the surroundings, as installing a package or starting a server does."""
        return bool(_SETS_UP.search(self.text[:400]))


def is_bookkeeping(tool: str) -> bool:
    return bool(_BOOKKEEPING_TOOL.search(tool))


def read_call(tool: str, given: dict[str, str]) -> Call:
    path, command = _first(given, _PATH), _first(given, _COMMAND)
    if command and not path:
        return _shell(command, backgrounds="true" in given.get("run_in_background", "").lower())
    text = " ".join(value for name, value in sorted(given.items(), key=_path_first) if not _INCIDENTAL.search(name))
    if _EDITING_TOOL.search(tool) and command != "view":
        patched = _PATCHED_FILE.search(text)
        path = path or (patched[1] if patched else "")
        undoes = command.startswith("undo")
        return Call(text, edits=True, path=path, old=_first(given, _OLD), new=_first(given, _NEW), undoes=undoes)
    if _WAITING_TOOL.search(tool) or given.get("chars") == "":
        return Call(text, waits=True, sleeps="sleep" in tool.lower())
    return Call(text, runs=not (path or _READING_TOOL.search(tool)))


def _path_first(argument: tuple[str, str]) -> tuple[bool, str]:
    return argument[0] not in _PATH, argument[0]


def _first(given: dict[str, str], names: tuple[str, ...]) -> str:
    return next((given[name] for name in names if name in given), "")


def _unquoted(command: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[2] or "''", command)


def _parts(command: str) -> list[str]:
    parts = _SEPARATOR.split(_unquoted(command))
    return [part[lead.end() :] for part in parts if (lead := _LEAD.match(part)) and part.strip()]


def _shell(command: str, *, backgrounds: bool) -> Call:
    parts = _parts(command)
    changes = [bool(_CHANGES.match(part)) for part in parts]
    idles = [bool(_IDLES.match(part)) for part in parts]
    asks = [bool(_ASKS.match(part)) for part in parts]
    others = [part for part, *known in zip(parts, changes, idles, strict=True) if not any(known)]
    undone = next(filter(None, map(_UNDOES.match, parts)), None)
    runs = not all(map(_READS.match, others))
    tails = not runs and any(part.startswith("tail ") for part in parts[:2]) and "|" not in command
    return Call(
        command,
        edits=any(changes),
        runs=runs,
        waits=not any(changes) and any([*idles, *asks, tails]),
        backgrounds=backgrounds,
        sleeps=any(idles),
        probes=bool(parts and _PROBES.match(parts[-1])),
        path=(undone[1] or ".") if undone else "",
        undoes=bool(undone),
    )


def does_work(command: str) -> bool:
    """Unlike a command that only waits for something else, or looks at it."""
    return any(_CHANGES.match(p) or not (_READS.match(p) or _IDLES.match(p) or _ASKS.match(p)) for p in _parts(command))


def written_files(command: str) -> list[str]:
    return [name for name in _REDIRECT.findall(command) if not name.startswith("/dev/")]
