"""The link's end of the relay: the job as the relay reports it, and the screen that the relay has."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runtend.hosts.terminal.relay.clearance import FOLDER, Clearance
from runtend.hosts.terminal.relay.frames import NOTE, FrameReader, Note, note
from runtend.hosts.terminal.relay.order import STDERR, Options, Order
from runtend.hosts.terminal.screen import has_a_reader
from runtend.system.home import Home, write_private
from runtend.system.relayed_job import OutputTarget

FROM_RELAY = 0
READ_BYTES = 1 << 20
KEPT_CLEARANCES = 200


class Relayed:
    def __init__(self, to_relay: int) -> None:
        self._to_relay = to_relay
        self._frames = _frames()
        self._saying = threading.Lock()
        given = json.loads(next(self._frames)[1])
        self.order = Order(given["command"], Options(**given["options"]), given["watch"])
        self.relay_pid: int = given["relay"]
        self.outputs = [OutputTarget(**output) for output in given["outputs"]]
        self.announced: str = given["announced"]  # If the relay has not waited for us, its first line.
        if given["clearance"]:
            self._clearance = Clearance(*given["clearance"])
        else:
            self._clearance = None

    def __iter__(self) -> Iterator[tuple[int, bytes] | Note]:
        """Output with its descriptor, and notes. It ends without `ended` if the relay was killed."""
        for kind, body in self._frames:
            yield json.loads(body) if kind == NOTE else (kind, body)

    def say(self, op: str, **fields: object) -> bool:
        """False if the relay has gone."""
        try:
            with self._saying, open(self._to_relay, "wb", closefd=False) as pipe:
                pipe.write(note(op, **fields))
        except OSError:
            return False
        return True

    def clear_the_way(self, home: Home, monitor: str, *, in_any_folder: bool) -> None:
        """So that the next job with the same settings need not wait for its link."""
        if not self._clearance or Path(self._clearance.home) != home.root:
            return
        if in_any_folder:
            name = self._clearance.anywhere
        else:
            name = self._clearance.here
        with suppress(OSError):
            (folder := home.root / FOLDER).mkdir(mode=0o700, exist_ok=True)
            write_private(folder / name, monitor)
            for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-KEPT_CLEARANCES]:
                old.unlink()

    def show(self, text: str) -> bool:
        return self.say("show", text=text) and self._stderr_kind() is not None

    def ring(self) -> None:
        self.say("ring")

    def is_attended(self) -> bool:
        kind = self._stderr_kind()
        return has_a_reader(is_terminal=kind == "terminal", is_pipe=kind == "pipe")

    def _stderr_kind(self) -> str | None:
        return next((output.kind for output in self.outputs if STDERR in output.descriptors), None)


def _frames() -> Iterator[tuple[int, bytes]]:
    reader = FrameReader()
    while data := os.read(FROM_RELAY, READ_BYTES):
        yield from reader.feed(data)
