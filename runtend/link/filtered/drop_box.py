"""Where the tap leaves what a session's checks gave their filters. `layout.py` describes it."""

import logging
import os
import shutil
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from runtend.link.bridge.protocol import CallEnded
from runtend.link.filtered.layout import (
    PULSE,
    SOCKET,
    box_name,
    box_roots,
    is_attended,
    open_own_folder,
    socket_address,
)
from runtend.link.filtered.slot import Slot, Ticket
from runtend.link.processes.taps import copies_folder, remove_abandoned_copies
from runtend.system.home import Home
from runtend.text.shell import without_quoting

log = logging.getLogger(__name__)

MAX_SLOTS = 16
UNCLAIMED_S = 1800  # An agent may ask for a command's result long after its end.
NEW_BOX_S = 10  # A box that is younger may be about to be locked.
START_SLACK_S = 3  # A host tells a call's start this closely.
MAX_NAME_BYTES = 100
PULSE_BYTES = 4096


class DropBox:
    """Any thread may call any method."""

    def __init__(self, home: Home, session: str) -> None:
        self._lock = threading.Lock()
        self._slots: dict[str, Slot] = {}
        self._boxes: dict[Path, int] = {}
        self._pulses: list[int] = []
        self._socket: socket.socket | None = None
        if sys.platform == "win32":
            return

        in_home, in_temp = box_roots(copies_folder(home))
        name = box_name(in_home, session)
        with suppress(OSError):
            in_temp.mkdir(mode=0o700, exist_ok=True)
        for root in (in_home, in_temp):
            try:
                self._open_box(root / name)
                self._open_pulse(root / name / PULSE)
                if root == in_home and sys.platform == "linux":
                    self._listen(self._boxes[root / name])
            except OSError as error:
                log.debug("no drop box in %s: %s", root, error)

    def collect(self) -> None:
        """Take in what the tap has left, and drop what nobody has asked for."""
        with self._lock:
            self._collect()
            for pulse in self._pulses:  # A full pipe would hold a command up.
                with suppress(OSError):
                    os.read(pulse, PULSE_BYTES)
            for path in self._boxes:
                remove_abandoned_copies(path)
            oldest = time.time() - UNCLAIMED_S
            for name, slot in list(self._slots.items()):
                if len(self._slots) > MAX_SLOTS or (slot.copies and slot.changed_at < oldest):
                    self._slots.pop(name).close()

    def has_copies(self) -> bool:
        with self._lock:
            self._collect()
            return any(slot.copies for slot in self._slots.values())

    def claim(self, call: CallEnded) -> Slot | None:
        """Give up the call's slot, which the caller must close. Of twins that cannot be told apart, it gives none."""
        with self._lock:
            self._collect()
            names = [name for name, slot in self._slots.items() if slot.ticket and _is_for(slot.ticket, call)]
            if len(names) != 1:
                return None
            slot = self._slots.pop(names[0])
            slot.remove_folder()
            return slot

    def close(self) -> None:
        with self._lock:
            for slot in self._slots.values():
                slot.close()
            for path, box in self._boxes.items():
                shutil.rmtree(path, ignore_errors=True)
                os.close(box)
            for pulse in self._pulses:
                os.close(pulse)
            if self._socket:
                self._socket.close()
            self._slots = {}
            self._boxes = {}
            self._pulses = []
            self._socket = None

    def _open_box(self, path: Path) -> None:
        import fcntl  # Windows has none.

        os.close(open_own_folder(path.parent))
        _sweep(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        box = open_own_folder(path)
        try:
            fcntl.flock(box, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:  # Another link has the same session.
            os.close(box)
            raise
        self._boxes[path] = box

    def _open_pulse(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        os.mkfifo(path, mode=0o600)
        self._pulses.append(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW))

    def _listen(self, box: int) -> None:
        with suppress(FileNotFoundError):
            os.unlink(SOCKET, dir_fd=box)
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.bind(socket_address(box))

    def _collect(self) -> None:
        for box in self._boxes.values():
            with suppress(OSError):
                self._find_slots(box)
        if self._socket:
            with suppress(OSError):
                self._receive_slots(self._socket)
        for slot in self._slots.values():
            slot.collect()

    def _find_slots(self, box: int) -> None:
        for name in os.listdir(box):
            if name not in self._slots and name not in (SOCKET, PULSE):
                with suppress(OSError):
                    self._add_if_new(name, open_own_folder(name, within=box))

    def _receive_slots(self, listening: socket.socket) -> None:
        for _ in range(MAX_SLOTS):  # It raises once nothing waits.
            name, folders, _, _ = socket.recv_fds(listening, MAX_NAME_BYTES, 1)
            if folders:
                os.set_inheritable(folders[0], False)
                self._add_if_new(name.hex(), folders[0])

    def _add_if_new(self, name: str, folder: int) -> None:
        if name in self._slots:
            os.close(folder)
        else:
            self._slots[name] = Slot(name, folder)


def _is_for(ticket: Ticket, call: CallEnded) -> bool:
    if ticket.call:
        return ticket.call == call.call
    if ticket.began_at < call.started_at - START_SLACK_S:
        return False
    # The host may have put lines before the command, and a redirection of its own into it.
    return _plain(ticket.command).endswith(_plain(call.command))


def _plain(command: str) -> str:
    return without_quoting(command).replace("</dev/null", "")


def _sweep(root: Path) -> None:
    """Remove the boxes of links that were killed."""
    for path in root.glob("box-*"):
        with suppress(OSError):
            box = open_own_folder(path)
            try:
                if time.time() - os.fstat(box).st_mtime > NEW_BOX_S and not is_attended(box):
                    shutil.rmtree(path)
            finally:
                os.close(box)
