"""Where in their code a job's threads stand. No tool is used that would pause them."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath

import psutil

from runtend.errors import RuntendError
from runtend.protocol.samples import MAX_FRAMES, MAX_STACKS, Stack
from runtend.system.process import PSUTIL_ERRORS
from runtend.text.display import brief
from runtend.text.secrets import Redactor

MAX_DUMPED = 6
PATIENCE_S = 5
_LIBRARY = re.compile(r"^<frozen|[/\\](?:(?:site|dist)-packages|lib(?:64)?[/\\](?:python3|ruby)[\w.]*|Lib|gems)[/\\]")
_RUBY_FRAME = re.compile(r"(.+) - (.+):(\d+)")


@dataclass(frozen=True)
class Frame:
    function: str
    file: str
    line: int

    @property
    def own(self) -> bool:
        return not _LIBRARY.search(self.file) and self.file != "(unknown)"

    def __str__(self) -> str:
        return f"{self.function}, {PureWindowsPath(self.file).name}:{self.line}"  # It splits at either kind of slash.


Thread = tuple[str, tuple[Frame, ...]]  # Its name, and its frames from the innermost.


def take_stacks(pids: Iterable[int], redactor: Redactor, problems: list[str] | None = None) -> list[Stack]:
    """One for each distinct thread. Those of the first process, and that wait in the job's own code, come first."""
    found: dict[tuple[Frame, ...], list[tuple[int, str]]] = {}
    for pid, language in [(pid, language) for pid in pids if (language := _language(pid))][:MAX_DUMPED]:
        try:
            if language == "python":
                threads = _python_threads(pid)
            else:
                threads = _ruby_threads(pid)
        except RuntendError as error:
            if problems is not None:
                problems.append(str(error))
            continue
        for name, frames in sorted(threads, key=_how_telling):
            found.setdefault(_shortened(frames), []).append((pid, name))
    return [
        Stack(
            pid=threads[0][0],
            thread=redactor.label(threads[0][1], 60),
            alike=len(threads),
            frames=[redactor.label(str(frame), 120) for frame in frames],
            place=redactor.label(str(next((frame for frame in frames if frame.own), "")), 120),
        )
        for frames, threads in found.items()
        if frames
    ][:MAX_STACKS]


def _how_telling(thread: Thread) -> tuple[bool, bool, bool]:
    name, frames = thread
    # A thread that only joins another says least.
    joins = any(frame.function.endswith(("join", "_shutdown")) for frame in frames[:3])
    return not any(frame.own for frame in frames), joins, name != "MainThread"


def _shortened(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
    """What it waits in, and the job's own calls that led there."""
    own = [at for at, frame in enumerate(frames) if frame.own]
    if own:
        kept = sorted({0, max(own[0] - 1, 0), *own})
    else:
        kept = range(min(len(frames), 3))
    return tuple(frames[at] for at in kept)[:MAX_FRAMES]


def _language(pid: int) -> str | None:
    with suppress(*PSUTIL_ERRORS):
        if found := re.search(r"(?i)(python|ruby)[\w.]*$", psutil.Process(pid).exe()):
            return found[1].lower()
    return None


def _python_threads(pid: int) -> list[Thread]:
    dumped = _run("py-spy", "dump", "--nonblocking", "--json", "--pid", str(pid))
    try:
        return [
            (t["thread_name"] or "MainThread", tuple(Frame(f["name"], f["filename"], f["line"]) for f in t["frames"]))
            for t in json.loads(dumped)
        ]
    except (ValueError, KeyError, TypeError):
        raise RuntendError("py-spy: its answer is not understood") from None


def _ruby_threads(pid: int) -> list[Thread]:
    rows = _RUBY_FRAME.findall(_run("rbspy", "snapshot", "--nonblocking", "--pid", str(pid)))
    return [("main", tuple(Frame(function, file, int(line)) for function, file, line in reversed(rows)))]


def _run(tool: str, *arguments: str) -> str:
    # Under pipx or uv, our own environment's scripts are not on PATH.
    if not (program := shutil.which(tool, path=sysconfig.get_path("scripts")) or shutil.which(tool)):
        raise RuntendError(f"{tool}: it is not installed")
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PATIENCE_S,
            env=os.environ | {"RUST_BACKTRACE": "0"},
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RuntendError(f"{tool}: {type(error).__name__}") from None
    if done.returncode:
        raise RuntendError(f"{tool}: {brief(next(iter(done.stderr.splitlines()), 'it failed'), 200)}")
    return done.stdout
