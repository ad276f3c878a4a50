"""`runtend run` on Windows, which has plain pipes, and a console that signals all its processes itself.

A pipe cannot be waited for here, so each has a thread. The job always waits for its link to start.
"""

import ctypes
import errno
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from runtend.hosts.terminal.relay.buffering import line_buffering
from runtend.hosts.terminal.relay.frames import BACKLOG_BYTES, Backlog, FrameReader, Note, note
from runtend.hosts.terminal.relay.order import (
    BAD_USAGE,
    LINGER_S,
    LINK_COMMAND,
    READY_WITHIN_S,
    STDERR,
    STDOUT,
    RunOrder,
    cannot_start,
    unwatched,
)
from runtend.system.relayed_job import OutputTarget

assert sys.platform == "win32"  # So that mypy checks this file for Windows alone.

import _winapi  # noqa: E402
import msvcrt  # noqa: E402

LOOK_EVERY_S = 0.01


def run(order: RunOrder) -> NoReturn:
    keys: list[int] = []
    for number in (signal.SIGINT, signal.SIGBREAK):
        signal.signal(number, lambda number, _: keys.append(number))  # The console tells the job too.
    outputs = _find_outputs()
    link = _start_link(order, outputs)
    pumps = []
    environ = {**os.environ, **order.variables}
    if link:
        pumps = [Pump(output.descriptors, link) for output in outputs if output.kind != "file"]
        environ.update(line_buffering(order.command, os.environ))
    writers = {}
    for pump in pumps:
        writers.update(dict.fromkeys(pump.descriptors, pump.writer))

    try:
        job = subprocess.Popen(
            runnable(order.command),
            stdout=writers.get(STDOUT),
            stderr=writers.get(STDERR),
            env=environ,
            close_fds=False,
        )
    except OSError as error:
        complaint, status = cannot_start(order.command, error)
        _show(complaint)
        exit_with(status)

    if link:
        link.tell("started", pid=job.pid, at=time.time())
    for pump in pumps:
        pump.start()
    status = job.wait()
    for pump in pumps:
        pump.finish()
    if link:
        reader_left = any(pump.failed for pump in pumps)
        how = {"signalled": bool(keys), "interrupted": bool(keys), "reader_left": reader_left}
        link.tell("ended", status=status, at=time.time(), **how)
        link.hear_out()
    exit_with(status)


class ThreadedLink:
    """The link's process, with one thread that writes to it and one that listens."""

    def __init__(self) -> None:
        self.verdict: Note | None = None
        self.has_spoken = threading.Event()
        self._linger_s = LINGER_S
        self._backlog = Backlog(BACKLOG_BYTES)
        self._changed = threading.Condition()
        self._process = subprocess.Popen(
            [*LINK_COMMAND, str(STDOUT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,  # Ctrl-C is for the job.
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        threading.Thread(target=self._send, daemon=True).start()

    def tell(self, op: str, **fields: object) -> None:
        with self._changed:
            self._backlog.add_note(note(op, **fields))
            self._changed.notify()

    def copy(self, descriptor: int, data: bytes) -> None:
        with self._changed:
            self._backlog.add_output(descriptor, data)
            self._changed.notify()

    def hear_out(self) -> None:
        began = time.monotonic()
        while self._listener.is_alive() and time.monotonic() < began + self._linger_s:
            self._listener.join(LOOK_EVERY_S)

    def _send(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._backlog)
                    data = self._backlog.take()
                _write(self._process.stdin.fileno(), data)

    def _listen(self) -> None:
        assert self._process.stdout
        frames = FrameReader()
        while data := os.read(self._process.stdout.fileno(), 1 << 16):
            for _, body in frames.feed(data):
                self._heed(json.loads(body))
        self.has_spoken.set()

    def _heed(self, said: Note) -> None:
        if said["op"] == "show":
            _show(said["text"])
        elif said["op"] == "linger":
            self._linger_s = said["seconds"]
        elif said["op"] != "ring":
            self.verdict = said
            self.has_spoken.set()


class Pump(threading.Thread):
    """Passes one of the job's outputs on, and gives the link a copy."""

    def __init__(self, descriptors: list[int], link: ThreadedLink) -> None:
        super().__init__(daemon=True)
        self.descriptors = descriptors
        self.failed = False
        self._link = link
        self._reader, self.writer = os.pipe()
        self._job_has_ended = threading.Event()

    def run(self) -> None:
        os.close(self.writer)
        try:
            while data := self._read():
                self._link.copy(self.descriptors[-1], data)
                _write(self.descriptors[-1], data)
        except OSError:
            self.failed = True
        os.close(self._reader)  # Then the job's next write fails, as it would have without us.

    def finish(self) -> None:
        self._job_has_ended.set()
        self.join()

    def _read(self) -> bytes:
        """A blocked read cannot be woken here, and a process that the job left behind may hold the pipe for ever."""
        pipe = msvcrt.get_osfhandle(self._reader)
        with suppress(BrokenPipeError):
            while not _winapi.PeekNamedPipe(pipe, 0)[0]:
                if self._job_has_ended.wait(LOOK_EVERY_S) and not _winapi.PeekNamedPipe(pipe, 0)[0]:
                    return b""
        return os.read(self._reader, 1 << 16)


def become(command: Sequence[str]) -> NoReturn:
    """Run the command, and exit as it does. Here `exec` would return to the shell at once."""
    signal.signal(signal.SIGINT, lambda *_: None)  # The console tells the command too.
    exit_with(subprocess.call(runnable(command), close_fds=False))


def runnable(command: Sequence[str]) -> list[str]:
    """Unlike a shell, `CreateProcess` finds neither `npm.cmd` nor a way to run `job.ps1`."""
    if command[0].lower().endswith(".ps1"):
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-File", *command]
    program = shutil.which(command[0])
    if not program and not os.path.exists(command[0]):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
    return [program or command[0], *command[1:]]


def exit_with(status: int) -> NoReturn:
    """A crash's status, such as 0xC0000005, does not fit the signed number that `_exit` takes."""
    os._exit(ctypes.c_int32(status).value)


def _start_link(order: RunOrder, outputs: list[OutputTarget]) -> ThreadedLink | None:
    """Start the link and wait for its verdict. Return `None` if the job is to run unwatched."""
    try:
        link = ThreadedLink()
    except OSError as error:
        _show(unwatched(f"its watch could not be set up: {error}"))
        return None
    link.tell("order", **order.fields, outputs=[each._asdict() for each in outputs], clearance=None, announced="")
    link.has_spoken.wait(READY_WITHIN_S)
    if not link.verdict:
        _show(unwatched("the process that watches it did not start"))
        return None
    if link.verdict["text"]:
        _show(link.verdict["text"])
    if link.verdict["op"] == "refused":
        exit_with(BAD_USAGE)
    if link.verdict["op"] == "ready":
        return link
    return None


def _find_outputs() -> list[OutputTarget]:
    if _is_same_output(STDOUT, STDERR):
        return [_output("output", [STDOUT, STDERR])]
    return [_output("stdout", [STDOUT]), _output("stderr", [STDERR])]


def _output(name: str, descriptors: list[int]) -> OutputTarget:
    status = os.fstat(descriptors[0])
    if stat.S_ISREG(status.st_mode):
        path = ctypes.create_unicode_buffer(32768)
        ctypes.WinDLL("kernel32").GetFinalPathNameByHandleW(_handle(descriptors[0]), path, len(path), 0)
        return OutputTarget(name, descriptors, "file", path.value.removeprefix("\\\\?\\"), path.value, status.st_size)
    if _is_console(descriptors[0]):
        return OutputTarget(name, descriptors, "terminal")
    if stat.S_ISCHR(status.st_mode):
        return OutputTarget(name, descriptors, "null")
    return OutputTarget(name, descriptors, "pipe")


def _is_same_output(one: int, other: int) -> bool:
    """Pipes and consoles all have inode 0 here, so `sameopenfile` takes any two for one."""
    if os.fstat(one).st_ino:
        return os.path.sameopenfile(one, other)
    if _is_console(one) and _is_console(other):
        return True
    return bool(ctypes.WinDLL("kernelbase").CompareObjectHandles(_handle(one), _handle(other)))


def _is_console(descriptor: int) -> bool:
    """`isatty` is true of NUL too."""
    return bool(ctypes.WinDLL("kernel32").GetConsoleMode(_handle(descriptor), ctypes.byref(ctypes.c_ulong())))


def _handle(descriptor: int) -> ctypes.c_void_p:
    return ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))


def _show(text: str) -> None:
    encoding = os.device_encoding(STDERR) or "utf-8"  # A console has its own code page.
    with suppress(OSError):
        _write(STDERR, f"{text}\n".encode(encoding, errors="replace"))


def _write(descriptor: int, data: bytes) -> None:
    while data:
        written = os.write(descriptor, data)
        data = data[written:]
