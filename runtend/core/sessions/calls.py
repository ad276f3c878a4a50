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
_LEAD = re.compile(r"[\s(]*(?:(?:sudo|time|do|then|xargs|timeout \S+|\w+=\S*)\s+)*")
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
_WAITS = re.compile(
    r"\bsleep[ (]|\b(?:wait|pgrep|squeue|sacct|qstat|nvidia-smi)\b|(?:^|[;&|] ?)ps\b|\bkill -0\b"
    r"|\bgh (?:run (?:view|list|watch)|pr checks)|\b(?:kubectl get|docker (?:compose )?ps)\b"
)


@dataclass(frozen=True, slots=True)
class Call:
    text: str  # All that says what it is.
    edits: bool = False
    runs: bool = False  # It does more than look at or change files, so its result is a check of something.
    waits: bool = False
    path: str = ""
    old: str = ""
    new: str = ""
    undoes: bool = False


def is_bookkeeping(tool: str) -> bool:
    return bool(_BOOKKEEPING_TOOL.search(tool))


def read_call(tool: str, given: dict[str, str]) -> Call:
    path, command = _first(given, _PATH), _first(given, _COMMAND)
    if command and not path:
        return _shell(command)
    text = " ".join(value for name, value in sorted(given.items(), key=_path_first) if not _INCIDENTAL.search(name))
    if _EDITING_TOOL.search(tool) and command != "view":
        patched = _PATCHED_FILE.search(text)
        path = path or (patched[1] if patched else "")
        undoes = command.startswith("undo")
        return Call(text, edits=True, path=path, old=_first(given, _OLD), new=_first(given, _NEW), undoes=undoes)
    if _WAITING_TOOL.search(tool) or given.get("chars") == "":
        return Call(text, waits=True)
    return Call(text, runs=not (path or _READING_TOOL.search(tool)))


def _path_first(argument: tuple[str, str]) -> tuple[bool, str]:
    return argument[0] not in _PATH, argument[0]


def _first(given: dict[str, str], names: tuple[str, ...]) -> str:
    return next((given[name] for name in names if name in given), "")


def _shell(command: str) -> Call:
    bare = _QUOTED.sub(lambda quoted: quoted[2] or "''", command)
    parts = [part[lead.end() :] for part in _SEPARATOR.split(bare) if (lead := _LEAD.match(part)) and part.strip()]
    changes = [bool(_CHANGES.match(part)) for part in parts]
    runs = any(not change and not _READS.match(part) for part, change in zip(parts, changes, strict=True))
    undone = _UNDOES.search(bare)
    waits = not any(changes) and bool(_WAITS.search(bare))
    return Call(command, any(changes), runs, waits, (undone[1] or ".") if undone else "", undoes=bool(undone))
