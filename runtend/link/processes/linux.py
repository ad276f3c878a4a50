"""What one thread waits for, read from /proc without pausing it."""

import os
import platform
import re
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtend.protocol.samples import LOCAL

_CALLS_BY_MACHINE = {
    "x86_64": {
        "read": (0, 19, 45, 47, 299),
        "write": (1, 20, 40, 44, 46, 307),
        "socket": (42,),
        "accept": (43, 288),
        "futex": (202,),
        "child": (61, 247),
        "sleep": (35, 219, 230),
        "lock": (72, 73),
        "open": (2,),
        "openat": (257,),
        "signal": (34, 130),
        "sigwait": (128,),
        "poll": (7,),
        "ppoll": (271,),
        "select": (23, 270),
        "epoll": (232, 281),
        "epoll2": (441,),
    },
    "aarch64": {
        "read": (63, 65, 207, 212, 243),
        "write": (64, 66, 71, 206, 211, 269),
        "socket": (203,),
        "accept": (202, 242),
        "futex": (98,),
        "child": (95, 260),
        "sleep": (101, 115, 128),
        "lock": (25, 32),
        "openat": (56,),
        "signal": (133,),
        "sigwait": (137,),
        "ppoll": (73,),
        "select": (72,),
        "epoll": (22,),
        "epoll2": (441,),
    },
}
CALLS = {number: name for name, numbers in _CALLS_BY_MACHINE.get(platform.machine(), {}).items() for number in numbers}
# The kernel function that a thread sleeps in can be read where ptrace is barred. It does not show a timer.
_FUNCTIONS = {
    "nanosleep": "sleep",
    "do_wait": "child",
    "sigsuspend": "signal",
    "pipe_write": "full_pipe",
    "lock_inode_wait|fcntl_setlk": "file_lock",
    "wait_for_partner|fifo_open": "fifo",
    "n_tty_read": "terminal",
    "csk_accept": "listen",
}
_STATES = {"R": "running", "T": "stopped", "t": "debugger", "D": "disk"}
_STATUS = re.compile(rb"State:\s+(\w).*voluntary_ctxt_switches:\s+(\d+)\s+nonvoluntary_ctxt_switches:\s+(\d+)", re.S)
_TERMINALS = ("/dev/tty", "/dev/pts/", "/dev/console")
# Of the things that one `poll` waits for, the first of these that is among them.
_POLLED = ("listen", "socket", "files", "other", "timer", "local_socket", "terminal", "stdin", "full_pipe", "pipe")
MAX_POLLED = 64

Sockets = Callable[[], dict[int, tuple[str, str]]]  # A process's network sockets by descriptor: the kind, the address.


@dataclass(frozen=True)
class Blocked:
    on: str
    what: str = ""
    descriptor: int | None = None  # Of the pipe or the locked file.


def thread_states(pid: int) -> Iterator[tuple[int, str, int]]:
    """Each thread's id, its state, and how often it has been switched out. The main thread is first."""
    for tid in sorted(map(int, os.listdir(f"/proc/{pid}/task")), key=lambda tid: tid != pid):  # noqa: PTH208
        with suppress(OSError):
            if (found := _STATUS.search(_read(f"/proc/{pid}/task/{tid}/status"))) and found[1] not in b"ZX":
                yield tid, found[1].decode(), int(found[2]) + int(found[3])


def read_wait(pid: int, tid: int, state: str, sockets: Sockets) -> Blocked:
    if state in _STATES:
        return Blocked(_STATES[state])
    with suppress(OSError, ValueError, struct.error):
        number, *arguments = _read(f"/proc/{pid}/task/{tid}/syscall").split()
        if number == b"running":
            return Blocked("running")
        if CALLS:
            return _in_call(pid, CALLS.get(int(number), ""), [int(word, 16) for word in arguments], sockets)
    with suppress(OSError):
        function = _read(f"/proc/{pid}/task/{tid}/wchan").decode()
        return Blocked(next((on for name, on in _FUNCTIONS.items() if re.search(name, function)), "unknown"))
    return Blocked("unknown")


def _in_call(pid: int, call: str, arguments: list[int], sockets: Sockets) -> Blocked:
    match call:
        case "read" | "write" | "socket" | "accept":
            found = _on_descriptor(pid, arguments[0], sockets, writing=call == "write")
            if found.on != "local_socket":
                return found
            return Blocked("listen" if call == "accept" else "socket", LOCAL)
        case "futex":
            return Blocked("timer" if arguments[3] else "futex")
        case "sigwait":
            return Blocked("timer" if arguments[2] else "signal")
        case "child" | "sleep" | "signal":
            return Blocked(call)
        case "lock":
            return Blocked("file_lock", target(pid, arguments[0]), arguments[0])
        case "open" | "openat":
            name = os.fsdecode(_memory(pid, arguments[call == "openat"], 512).partition(b"\0")[0])
            if Path(f"/proc/{pid}/cwd", name).is_fifo():
                return Blocked("fifo", name)
            return Blocked("other")
        case "poll" | "ppoll" | "select" | "epoll" | "epoll2":
            return _in_poll(pid, call, arguments, sockets)
    return Blocked("other")


def _in_poll(pid: int, call: str, arguments: list[int], sockets: Sockets) -> Blocked:
    timeout = arguments[{"poll": 2, "ppoll": 2, "select": 4}.get(call, 3)]
    # Milliseconds, or else a pointer.
    if call in ("poll", "epoll"):
        timed = not timeout & 1 << 31
    else:
        timed = timeout != 0
    polled = list(_polled(pid, call, arguments))
    if not polled:
        return Blocked("sleep" if timed else "signal")
    found = [_on_descriptor(pid, descriptor, sockets, writing=writing) for descriptor, writing in polled[:MAX_POLLED]]
    found += [Blocked("timer")] * timed + [Blocked("other")] * (len(polled) > MAX_POLLED)
    first = min(found, key=lambda wait: _POLLED.index(wait.on) if wait.on in _POLLED else len(_POLLED))
    if first.on == "local_socket":
        return Blocked("socket", LOCAL)
    return first


def _polled(pid: int, call: str, arguments: list[int]) -> Iterator[tuple[int, bool]]:
    """Each descriptor, and whether it is only to be written."""
    if call.startswith("epoll"):
        entries = re.findall(rb"tfd:\s+(\d+) events:\s+(\w+)", _read(f"/proc/{pid}/fdinfo/{arguments[0]}"))
        yield from ((int(descriptor), int(events, 16) & 5 == 4) for descriptor, events in entries)
    elif call == "select":
        count = min(arguments[0], 1024)
        for writing, address in enumerate(arguments[1:3]):
            if address:
                bits = int.from_bytes(_memory(pid, address, (count + 7) // 8), "little")
            else:
                bits = 0
            yield from ((descriptor, bool(writing)) for descriptor in range(count) if bits >> descriptor & 1)
    else:
        array = _memory(pid, arguments[0], 8 * min(arguments[1], MAX_POLLED + 1))
        yield from ((fd, events & 5 == 4) for fd, events, _ in struct.iter_unpack("ihh", array) if fd >= 0)


def _on_descriptor(pid: int, descriptor: int, sockets: Sockets, *, writing: bool) -> Blocked:
    name = target(pid, descriptor)
    if name.startswith(_TERMINALS):
        return Blocked("other" if writing else "terminal")
    if name.startswith("anon_inode:"):  # The others, such as an eventfd, are woken from within the process.
        kinds = {"inotify": "files", "timerfd": "timer", "pidfd": "child", "eventfd": "futex", "signalfd": "futex"}
        return Blocked(next((on for kind, on in kinds.items() if kind in name), "other"))
    if name.startswith("socket:"):
        if found := sockets().get(descriptor):
            return Blocked(*found)
        return Blocked("stdin" if descriptor == 0 else "local_socket")  # Node gives its children sockets for pipes.
    if not stat.S_ISFIFO(Path(f"/proc/{pid}/fd/{descriptor}").stat().st_mode):
        return Blocked("other")
    if writing:
        on = "full_pipe"
    elif descriptor == 0:
        on = "stdin"
    else:
        on = "pipe"
    return Blocked(on, "" if name.startswith("pipe:") else name, descriptor)


def target(pid: int, descriptor: int | str) -> str:
    return os.readlink(f"/proc/{pid}/fd/{descriptor}")  # noqa: PTH115 - It is often no path.


def open_for_writing(pid: int) -> Iterator[tuple[str, int, bool]]:
    """Each regular file's path and descriptor, and whether it is appended to."""
    with os.scandir(f"/proc/{pid}/fd") as descriptors:
        for entry in descriptors:
            with suppress(OSError):
                path = target(pid, entry.name)
                if path[0] == "/" and entry.stat(follow_symlinks=False).st_mode & stat.S_IWUSR and entry.is_file():
                    flags = int(_read(f"/proc/{pid}/fdinfo/{entry.name}").split()[3], 8)
                    yield from [(path, int(entry.name), bool(flags & os.O_APPEND))] * bool(entry.stat().st_nlink)


def has_other_end(pid: int, pipe: str, *, writing: bool) -> bool:
    """Whether the process has this pipe open for writing, or else for reading."""
    if writing:
        access = stat.S_IWUSR
    else:
        access = stat.S_IRUSR
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for entry in descriptors:
            with suppress(OSError):
                if target(pid, entry.name) == pipe and entry.stat(follow_symlinks=False).st_mode & access:
                    return True
    return False


def lock_of(pid: int, descriptor: int | None) -> tuple[str, list[int]]:
    """The file whose lock a process waits for, as /proc/locks writes it, and who the kernel says has it."""
    rows = [line.split() for line in _read("/proc/locks").decode().splitlines()]
    files = [row[6] for row in rows if row[1] == "->" and row[5] == str(pid)]
    if descriptor is not None:  # A lock on an open file description is listed with no process.
        inode = Path(f"/proc/{pid}/fd/{descriptor}").stat().st_ino
        files = [row[5] for row in rows if row[5].endswith(f":{inode}")]
    file = next(iter(files), "")
    return file, [int(row[4]) for row in rows if row[1] != "->" and row[5] == file]


def has_lock(pid: int, file: str) -> bool:
    with suppress(OSError), os.scandir(f"/proc/{pid}/fdinfo") as descriptors:
        return any(f" {file} ".encode() in _read(entry.path) for entry in descriptors)
    return False


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - This runs for every thread, and `Path` is slow.
        return file.readall()


def _memory(pid: int, address: int, count: int) -> bytes:
    """Only a system call's own arguments are read this way."""
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        if count:
            return os.pread(memory.fileno(), count, address)
        return b""
