"""The link's end of the relay: the job as the relay reports it, and the screen that the relay has."""

import json
import logging
import os
import threading
import time
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from runtend.hosts.agent_shell import shell_variables
from runtend.hosts.terminal.relay.clearance import FOLDER, SHELL_VARIABLES_FILE, Clearance, name_ending
from runtend.hosts.terminal.relay.frames import NOTE, FrameReader, Note, note
from runtend.hosts.terminal.relay.order import STDERR, Options, RunOrder
from runtend.hosts.terminal.screen import has_a_reader
from runtend.system.home import Home, write_private
from runtend.system.relayed_job import OutputTarget

log = logging.getLogger(__name__)

FROM_RELAY = 0
READ_BYTES = 1 << 20
FEW_BYTES = 8192
GATHER_S = 0.002
KEPT_CLEARANCES = 200


class Relayed:
    def __init__(self, to_relay: int) -> None:
        """Wait for the relay's first note, which is the order."""
        self._to_relay = to_relay
        self._frames = _frames()
        self._saying = threading.Lock()

        _, body = next(self._frames)
        given = json.loads(body)
        self.order = RunOrder(given["command"], Options(**given["options"]), given["watch"])
        self.relay_pid: int = given["relay"]
        self.outputs = [OutputTarget(**output) for output in given["outputs"]]
        self.announced: str = given["announced"]  # The relay's first line, if it has not waited for us.
        self._clearance: Clearance | None = None
        if given["clearance"]:
            self._clearance = Clearance(*given["clearance"])

    def __iter__(self) -> Iterator[tuple[int, bytes] | Note]:
        """Yield output with its descriptor, and notes. If the relay is killed, there is no `ended` note."""
        for kind, body in self._frames:
            if kind == NOTE:
                yield json.loads(body)
            else:
                yield kind, body

    def say(self, op: str, **fields: object) -> bool:
        """Send the relay a note. Return false if it has gone."""
        try:
            with self._saying, open(self._to_relay, "wb", closefd=False) as pipe:
                pipe.write(note(op, **fields))
        except OSError:
            return False
        return True

    def leave_clearance(self, home: Home, monitor: str, *, in_any_folder: bool) -> None:
        """Record that the settings are in order, so that the next job with the same ones need not wait for its link."""
        if not self._clearance or Path(self._clearance.home) != home.root:
            return
        if in_any_folder:
            name = self._clearance.anywhere
        else:
            name = self._clearance.here

        folder = home.root / FOLDER
        variables = shell_variables()
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            write_private(folder / (name + name_ending(variables)), monitor)
            write_private(folder / SHELL_VARIABLES_FILE, " ".join(variables))
            for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-KEPT_CLEARANCES]:
                old.unlink()
        except OSError:
            log.debug("the clearances could not be brought up to date", exc_info=True)

    def show(self, text: str) -> bool:
        return self.say("show", text=text) and self._stderr_kind() is not None

    def ring(self) -> None:
        self.say("ring")

    def is_attended(self) -> bool:
        kind = self._stderr_kind()
        return has_a_reader(is_terminal=kind == "terminal", is_pipe=kind == "pipe")

    def is_all_terminal(self) -> bool:
        return all(output.kind == "terminal" for output in self.outputs)

    def _stderr_kind(self) -> str | None:
        for output in self.outputs:
            if STDERR in output.descriptors:
                return output.kind
        return None


def _frames() -> Iterator[tuple[int, bytes]]:
    reader = FrameReader()
    while data := os.read(FROM_RELAY, READ_BYTES):
        yield from _joined(reader.feed(data))
        if len(data) < FEW_BYTES:  # To wake for each line of a flood would take the processor from the job.
            time.sleep(GATHER_S)


def _joined(frames: list[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    """Join the pieces of one output that follow each other."""
    for kind, alike in groupby(frames, key=itemgetter(0)):
        if kind == NOTE:
            yield from alike
        else:
            yield kind, b"".join(body for _, body in alike)
