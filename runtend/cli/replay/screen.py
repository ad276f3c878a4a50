"""Prints what a replay says, above a progress bar if there is much to read."""

import io
import sys
from importlib.util import find_spec
from typing import BinaryIO, TextIO, cast

BAR_FROM_BYTES = 2_000_000


class ReplayScreen:
    def __init__(self, total_bytes: int) -> None:
        self._bar = None
        # An installation of the link alone does not have Rich.
        if total_bytes >= BAR_FROM_BYTES and sys.stderr.isatty() and find_spec("rich"):
            from rich.console import Console
            from rich.progress import Progress

            # If Rich redirected standard output, that would end up on the bar's stream.
            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._bar.add_task("Replaying", total=total_bytes)

    def __enter__(self) -> "ReplayScreen":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def counted(self, file: BinaryIO) -> BinaryIO:
        """Return the file, wrapped so that reading it moves the bar."""
        if not self._bar:
            return file
        return io.BufferedReader(cast(io.RawIOBase, self._bar.wrap_file(file, task_id=self._task)))

    def show(self, text: str) -> None:
        self._print(text, sys.stdout)

    def warn(self, text: str) -> None:
        self._print(f"runtend: {text}", sys.stderr)

    def _print(self, text: str, stream: TextIO) -> None:
        if self._bar and stream.isatty():
            self._bar.console.out(text, highlight=False)
        else:
            print(text, file=stream, flush=True)
