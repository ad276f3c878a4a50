"""Child processes that are started again when they exit."""

import logging
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from runtend.system.process import ProcessId
from runtend.system.spawning import tied_to_input

log = logging.getLogger(__name__)

RESTART_AFTER_S = 1


class Child:
    def __init__(self, name: str, command: Sequence[str], cwd: Path, environ: Mapping[str, str], output: Path) -> None:
        self._name = name
        self.command = command
        self._cwd = cwd
        self._environ = environ
        self._output = output
        self.start()

    @property
    def status(self) -> int | None:
        """Its exit status, which is None while it runs, and negative if a signal ended it."""
        return self._process.poll()

    def output(self) -> str:
        """Return what its output file has gained since it last started."""
        with self._output.open("rb") as file:
            file.seek(self._output_from)
            return file.read().decode(errors="replace")

    def restart_if_exited(self) -> bool:
        """Return whether it had to be started again."""
        if self.status is None:
            return False
        if time.monotonic() - self._started_at < RESTART_AFTER_S:
            return False  # A child that fails at once must not keep a core busy.
        log.warning("%s exited with status %s; starting it again", self._name, self._process.returncode)
        self.start()
        return True

    def stop(self, grace_s: float) -> None:
        self._process.terminate()
        try:
            self._process.wait(grace_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def start(self) -> None:
        with self._output.open("ab") as output:
            self._output_from = output.tell()
            self._process = subprocess.Popen(
                tied_to_input(self.command),
                cwd=self._cwd,
                env=self._environ,
                stdin=subprocess.PIPE,  # The pipe closes however this process ends, and that ends the child.
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C reaches only this process, which stops its children in order.
            )
        self._started_at = time.monotonic()
        self.id = ProcessId.of(self._process.pid)
