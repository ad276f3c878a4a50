"""Of the long commands and the filtered checks in saved sessions, the share whose output runtend would see.

python -m benchmarks.coverage FOLDER
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from json import JSONDecodeError, loads
from pathlib import Path

from benchmarks.evaluation.corpus import find_cases
from benchmarks.guard import guarded
from runtend.hosts.claude_code.transcript import ClaudeTranscript
from runtend.hosts.codex.transcript import CodexTranscript
from runtend.hosts.tap.ask import filters_start
from runtend.hosts.tap.decide import decide
from runtend.hosts.tap.shell import Shell
from runtend.text.commands import does_work
from runtend.text.commands.checks import is_check
from runtend.text.shell import simple_commands

LONG_S = 30
SEEN = ("plain", "through the tap", "in a file")
HOSTS_FUNCTIONS = {"claude-code": {"find", "grep", "pkill", "rg"}, "codex": set[str]()}


def rows_of(transcript: Path) -> list[dict]:
    rows = []
    for line in transcript.read_bytes().splitlines():
        with suppress(JSONDecodeError):
            rows.append(loads(line))
    return [row for row in rows if isinstance(row, dict)]


def commands_in(transcript: Path) -> Iterator[tuple[str, str, float]]:
    """Yield each command's host, its text, and its seconds from call to result, any wait for permission included."""
    rows = rows_of(transcript)
    if rows and "payload" in rows[0]:
        host = "codex"
        reader = CodexTranscript()
    else:
        host = "claude-code"
        reader = ClaudeTranscript()

    asked_at = {}
    for row in rows:
        open_before = dict(reader.calls)
        try:
            at = datetime.fromisoformat(row["timestamp"]).timestamp()
            reader.translate(row)
        except (KeyError, TypeError):
            continue
        for call in reader.calls:
            asked_at.setdefault(call, at)
        for call, opened in open_before.items():
            command = command_in(opened.given)
            if command and call not in reader.calls:
                yield host, command, at - asked_at[call]


def command_in(arguments: object) -> str:
    if not isinstance(arguments, dict):
        return ""
    command = arguments.get("command") or arguments.get("cmd") or ""
    if isinstance(command, str):
        return command
    return command[-1]  # The script in ["bash", "-c", SCRIPT].


@cache
def shell_of(host: str) -> Shell:
    """Return a bash with none of the person's own functions or aliases."""
    builtins = subprocess.check_output(["bash", "-c", "compgen -b -k"], text=True).split()
    return Shell(builtins=set(builtins), functions=HOSTS_FUNCTIONS[host], has_hosts_grep=host == "claude-code")


def tapped_filters(command: str, shell: Shell) -> list[tuple[str, ...]]:
    """Return what the tap would choose. The sessions' files are not here, so entering a venv prevents a tap."""
    taps = decide(command, shell, read=lambda _: None)
    if not all(map(filters_start, taps)):
        return []
    return [tuple(tap.filters[0]) for tap in taps]


def pipes_a_check(command: str) -> bool:
    return any(part.writes_pipe and is_check(part) for part in simple_commands(command))


def route(command: str, shell: Shell) -> str:
    """Return how the output of the command's least visible working part gets out."""
    parts = simple_commands(command)
    tapped = tapped_filters(command, shell)
    routes = set()
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if part.reads_pipe or not does_work(" ".join(part.words)) or part.program in ("cat", "echo", "printf"):
            continue
        files = [output for output in part.outputs if output.descriptor == "1" and output.operator != ">&"]
        if part.substituted:
            routes.add("captured by the shell")
        elif files and files[-1].file:
            routes.add("in a file")
        elif part.writes_pipe and following:
            if following.program == "tee":
                routes.add("in a file")
            elif following.words in tapped:
                routes.add("through the tap")
            else:
                routes.add("behind an untapped filter")
    return min(routes, key=lambda name: (name in SEEN, name), default="plain")


def main(folder: Path) -> None:
    counts = {False: Counter[str](), True: Counter[str]()}
    checks = Counter[bool]()  # By whether they would be tapped.
    with tempfile.TemporaryDirectory() as scratch:
        for case in find_cases(folder, Path(scratch)):
            if case.label.get("group") == "everyday":
                for host, command, took_s in commands_in(case.file):
                    if pipes_a_check(command):
                        checks[bool(tapped_filters(command, shell_of(host)))] += 1
                    if took_s < LONG_S:
                        continue
                    how = "only waits or reads"
                    if does_work(command):
                        how = route(command, shell_of(host))
                    counts[case.set_aside][how] += 1
    for name, count in (("all", counts[False] + counts[True]), ("set aside", counts[True])):
        seen = sum(count[how] for how in SEEN)
        working = count.total() - count["only waits or reads"]
        print(f"{name}: {seen} of {working} long commands that do work, {seen / max(working, 1):.0%}; {dict(count)}")
    print(f"tapped: {checks[True]} of {checks.total()} commands that pipe a check into a filter")


if __name__ == "__main__":
    guarded(lambda: main(Path(sys.argv[1])))
