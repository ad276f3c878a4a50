"""Of the long commands in saved sessions, the share whose output runtend would see as it is written.

python -m benchmarks.coverage FOLDER
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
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
from runtend.text.shell import simple_commands

LONG_S = 30
SEEN = ("plain", "through the tap", "in a file")
HOSTS_FUNCTIONS = {"claude-code": {"find", "grep", "pkill", "rg"}, "codex": set[str]()}


def long_commands(transcript: Path) -> Iterator[tuple[str, str]]:
    """Each with its host. By the time from call to result, which includes any wait for a person's permission."""
    reader, asked = None, {}
    for line in transcript.read_bytes().splitlines():
        try:
            row = loads(line)
            reader = reader or (CodexTranscript if "payload" in row else ClaudeTranscript)()
            at, before = datetime.fromisoformat(row["timestamp"]).timestamp(), dict(reader.calls)
            reader.translate(row)
        except (JSONDecodeError, KeyError, TypeError):
            continue
        asked = dict.fromkeys(reader.calls, at) | asked
        for call, opened in before.items():
            given = opened.given
            command = isinstance(given, dict) and (given.get("command") or given.get("cmd"))
            if command and call not in reader.calls and at - asked[call] >= LONG_S:
                host = "codex" if isinstance(reader, CodexTranscript) else "claude-code"
                yield host, command if isinstance(command, str) else command[-1]


@cache
def shell_of(host: str) -> Shell:
    """A bash with none of the person's own functions or aliases."""
    builtins = subprocess.check_output(["bash", "-c", "compgen -b -k"], text=True).split()
    return Shell(builtins=set(builtins), functions=HOSTS_FUNCTIONS[host])


def tapped_filters(command: str, shell: Shell) -> list[tuple[str, ...]]:
    """By the tap's own decision. The sessions' files are not here, so a command that enters a venv is not tapped."""
    taps = decide(command, shell, read=lambda _: None)
    if not all(map(filters_start, taps)):
        return []
    return [tuple(tap.filters[0]) for tap in taps]


def route(command: str, shell: Shell) -> str:
    """The worst of its working parts."""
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
    with tempfile.TemporaryDirectory() as scratch:
        for case in find_cases(folder, Path(scratch)):
            if case.label.get("group") == "everyday":
                for host, command in long_commands(case.file):
                    how = route(command, shell_of(host)) if does_work(command) else "only waits or reads"
                    counts[case.set_aside][how] += 1
    for name, count in (("all", counts[False] + counts[True]), ("set aside", counts[True])):
        seen, working = sum(count[how] for how in SEEN), count.total() - count["only waits or reads"]
        print(f"{name}: {seen} of {working} long commands that do work, {seen / max(working, 1):.0%}; {dict(count)}")


if __name__ == "__main__":
    guarded(lambda: main(Path(sys.argv[1])))
