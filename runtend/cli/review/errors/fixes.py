"""What fixed an error, where the transcript shows it: the same call then worked, and only one thing had changed.

An edit of the project's code is no such fix. It mends one mistake, and is no instruction for the next session.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from runtend.cli.review.past import PastCall
from runtend.detect.sessions.observations.reading import read_step
from runtend.text.commands.naming import command_name
from runtend.text.display import printable
from runtend.text.secrets import MASK
from runtend.text.shell import SimpleCommand, simple_commands

MOST_CHANGED_WORDS = 4
LONGEST_FIX_CHARS = 160

# These may have worked, but nobody should be told to do them each time.
_RISKY = re.compile(
    r"\b(?:sudo|rm|kill|pkill|killall|reset|clean|prune|drop|delete|chmod|chown|stash|checkout|restore)\b"
    r"|\b(?:push|publish|deploy|merge|rebase)\b|\| *(?:ba)?sh\b"
    r"|--(?:force|no-|break-system|ignore|admin|dry-run|frozen)|(?<!\w)-[fknD]\b"
    r"|(?i:skip|insecure|unsafe|dangerous|no_verify|hookspath|=(?:0|false)\b)"  # These turn a check off: `HUSKY=0`.
)
_HIDES_ERRORS = re.compile(r"\|\||2> ?/dev/null")
_ASSIGNMENT = re.compile(r"(?<!\S)[A-Z_][A-Z\d_]*=\S+")


def fix_of(failed: PastCall, error: str, later: Sequence[PastCall]) -> str:
    """Return the fix as an instruction, or "" if the calls that came next prove none."""
    # A call of the same batch was made before the model saw the error.
    later = [ran for ran in later if ran.result.batch is None or ran.result.batch != failed.result.batch]
    if failed.call.shell:
        fix = _fix_of_a_command(failed, error, later)
    elif failed.call.edits:
        fix = _fix_of_an_edit(failed, later)
    else:
        fix = _fix_of_a_read(failed, later)

    if len(fix) > LONGEST_FIX_CHARS or MASK in fix or _RISKY.search(fix):
        return ""
    return fix


def _fix_of_a_command(failed: PastCall, error: str, later: Sequence[PastCall]) -> str:
    before = _words_of(failed.call.text)
    prepared: list[str] = []
    for ran in later:
        call = ran.call
        if not call.shell:
            if call.edits:
                return ""
            continue

        after = _words_of(call.text)
        worked = _worked(ran, error) and _HIDES_ERRORS.findall(call.text) == _HIDES_ERRORS.findall(failed.call.text)
        if after == before:
            if worked and len(prepared) == 1:
                return f"Run {_code(prepared[0])} before {_name_of(call.text)}"
            return ""
        change = _change_between(before, after, failed.call.text)
        if change and worked and not prepared:
            return change
        if call.edits or (call.runs and call.sets_up):
            prepared.append(" ".join(call.text.split()))
    return ""


def _worked(ran: PastCall, error: str) -> bool:
    if ran.result.cancelled or ran.hit_its_limit or ran.call.backgrounds or error in ran.result.output:
        return False
    return ran.result.ok and not read_step(ran.result, ran.call, 0, None).blocked


def _working_commands(line: str) -> list[SimpleCommand]:
    return [command for command in simple_commands(line) if not command.reads_pipe and not command.substituted]


def _name_of(line: str) -> str:
    names = [command_name(command) for command in _working_commands(line)]
    return _code(*names[-1:])


def _words_of(line: str) -> list[str]:
    """Return the words that decide what the line does, without the filters of its output."""
    words = _ASSIGNMENT.findall(line)
    for command in _working_commands(line):
        if command.before:
            words.append("&&")
        words += [*command.wrappers, *command.words]
    return words


def _change_between(before: list[str], after: list[str], line: str) -> str:
    """Describe the one small change that makes one command the other, or return ""."""
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    if len(changes) != 1 or not matcher.find_longest_match().size:
        return ""
    _, start, end, new_start, new_end = changes[0]
    removed = before[start:end]
    added = after[new_start:new_end]
    if max(len(removed), len(added)) > MOST_CHANGED_WORDS:
        return ""

    if removed and added:
        return f"Use {_code(*added)} in place of {_code(*removed)}"
    name = _name_of(line)
    if removed:
        return f"Run {name} without {_code(*removed)}"
    if start == 0:
        return f"Put {_code(*added)} before {name}"
    return f"Run {name} with {_code(*added)}"


def _fix_of_an_edit(failed: PastCall, later: Sequence[PastCall]) -> str:
    has_read = False
    for ran in later:
        if any(passage.path == failed.call.path for passage in ran.call.reads):
            has_read = True
        elif ran.call.edits and ran.call.path == failed.call.path:
            if has_read and ran.result.ok:
                return "Read a file just before you edit it"
            return ""
    return ""


def _fix_of_a_read(failed: PastCall, later: Sequence[PastCall]) -> str:
    """Find a file of nearly the same name that could be read."""
    if not failed.call.reads:
        return ""
    missing = _path_read_by(failed)
    for ran in later:
        if not (ran.call.reads and ran.result.ok):
            continue
        found = _path_read_by(ran)
        if found != missing and found.parent == missing.parent and found.stem == missing.stem:
            return f"Read {_code(found.name)} in place of {_code(missing.name)}"
    return ""


def _path_read_by(ran: PastCall) -> PurePosixPath:
    return PurePosixPath(ran.call.reads[0].path.replace("\\", "/"))


def _code(*words: str) -> str:
    text = printable(" ".join(words)).replace("`", "'")
    return f"`{text}`"
