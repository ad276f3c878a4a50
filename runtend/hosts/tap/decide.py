"""Which filters of a command may be given a copy of their input."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from runtend.hosts.tap.filters import WRAPPED, is_grep_of_everything, is_silent_until_the_end
from runtend.hosts.tap.observers import ReadFile, could_observe, mentions
from runtend.hosts.tap.shell import Shell
from runtend.hosts.tap.syntax import Stage, literal_words, parse, pipelines, text
from runtend.text.commands import does_work
from runtend.text.commands.checks import may_run_checks
from runtend.text.shell import MAX_CHARS, simple_commands

_STATUS_OF_EACH_STAGE = re.compile("(?i)pipe_?fail|pipestatus")
_HARMLESS_REDIRECTS = ("2>&1", "2>/dev/null")
# The first two print secrets and end at once. What `tee` writes is read from its file.
_NOT_WORTH_A_COPY = ("env", "printenv", "tee")


@dataclass(frozen=True)
class Tap:
    """The filters that a job's output must pass before one may leave early. The copy is made before the first."""

    filters: list[list[str]]
    may_check: bool = False  # The job may be a test or a build.

    @property
    def name(self) -> str:
        return self.filters[0][0]

    @property
    def arguments(self) -> str:
        return " ".join(self.filters[0][1:])


def decide(command: str, shell: Shell, read: ReadFile) -> list[Tap]:
    if len(command) > MAX_CHARS:
        return []
    root = parse(command)
    taps = []
    for stages in pipelines(root):
        tap = _tap_in(stages, shell)
        if tap:
            taps.append(tap)

    if not taps or could_observe(root, shell, read):
        return []
    approved = [tap for tap in taps if _is_every_use_approved(tap.name, command, taps) and _copies_once(tap, taps)]
    if not _may_wrap_a_function(command, shell, taps):
        return [tap for tap in approved if not shell.is_hosts_function(tap.name)]
    return approved


def _may_wrap_a_function(command: str, shell: Shell, taps: list[Tap]) -> bool:
    """Return whether a host's own `grep` may get a copier, which has a status and comes with each use of the name."""
    if shell.pipefail or _STATUS_OF_EACH_STAGE.search(command):
        return False
    return mentions(command, "grep") == [tap.name for tap in taps].count("grep")


def _is_every_use_approved(name: str, command: str, taps: list[Tap]) -> bool:
    """Return whether the name stands only among the checked filters, since it is redefined for the whole command."""
    approved = [words[0] for tap in taps for words in tap.filters]
    return mentions(command, name) == approved.count(name)


def _copies_once(tap: Tap, taps: list[Tap]) -> bool:
    """Return False if the same filter stands further down another pipeline, where it would make a second copy."""
    return not any(tap.filters[0] in other.filters[1:] for other in taps)


def _tap_in(stages: list[Stage], shell: Shell) -> Tap | None:
    for index in range(1, len(stages)):
        filters = _reading_to_the_end(stages[index:], shell)
        producer = stages[index - 1].node
        if filters and filters[0][0] in WRAPPED and _is_a_job(producer):
            return Tap(filters, may_run_checks(text(producer)))
    return None


def _reading_to_the_end(stages: list[Stage], shell: Shell) -> list[list[str]]:
    """Return the words of each filter, or nothing if one of them could close the job's pipe before the job does."""
    filters = []
    for stage in stages:
        words = literal_words(stage.node)
        if not words or shell.redefines(words[0]):
            return []
        if any(redirect not in _HARMLESS_REDIRECTS for redirect in stage.redirects):
            return []
        filters.append(words)
        if is_silent_until_the_end(words):
            break
        if not is_grep_of_everything(words):
            return []
    return filters


def _is_a_job(producer: Node) -> bool:
    if any(part.program in _NOT_WORTH_A_COPY for part in simple_commands(text(producer))):
        return False
    return does_work(text(producer))
