"""Runs inside a Python job of `runtend run`, which has switched that job's buffering off to see each line at once.

Two system calls for each `print` would make a job that floods its output three times slower. So during a flood the
buffer comes back, and a thread empties it many times a second. A job that never floods gets no thread.

This is the job's Python, which may be any 3.x and need not have runtend. It imports only what is built in.
"""

import _thread
import atexit
import io
import os
import sys
import time

FLOOD_WRITES, FLOOD_WITHIN_S = 20000, 1
FLUSH_EVERY_S = 0.05


class FloodBuffer:
    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream, self._write = stream, stream.write
        self._flushing, self._flooding = _thread.allocate_lock(), False
        self._count_afresh()
        atexit.register(self._end_flood)  # Python aborts if a thread holds the buffer as it exits.
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._end_flood)  # The child would have the buffer, and no thread.

    def _count_afresh(self) -> None:
        self._writes, self._since = 0, time.monotonic()
        vars(self._stream)["write"] = self._counted_write

    def _counted_write(self, text: str) -> int:
        self._writes += 1
        if self._writes == FLOOD_WRITES:
            if time.monotonic() - self._since < FLOOD_WITHIN_S:
                self._begin_flood()
            else:
                self._count_afresh()
        return self._write(text)

    def _begin_flood(self) -> None:
        vars(self._stream).pop("write", None)
        # The text layer gathers by itself, but only a buffered writer keeps two threads' writes in order.
        raw = self._stream.buffer
        writer = io.BufferedWriter(io.FileIO(raw.fileno(), "w", closefd=False))
        self._flooding = True
        _thread.start_new_thread(self._flush_often, ())
        vars(raw).update(write=writer.write, flush=writer.flush)
        self._stream.reconfigure(write_through=False)

    def _flush_often(self) -> None:
        while self._flooding:
            time.sleep(FLUSH_EVERY_S)
            self._flush()

    def _flush(self) -> None:
        with self._flushing:
            try:
                if self._flooding:
                    self._stream.flush()
            except (OSError, ValueError):  # The job meets the error itself, when it next writes or exits.
                pass

    def _end_flood(self) -> None:
        if self._flooding:
            self._flush()
            with self._flushing:
                self._flooding = False
                for name in ("write", "flush"):
                    del vars(self._stream.buffer)[name]
                self._stream.reconfigure(write_through=True)
            self._count_afresh()


def _leave_the_path() -> None:
    """The job and its children find the path that they would have had."""
    here, _, theirs = os.environ.pop("PYTHONPATH", "").partition(os.pathsep)
    if theirs:
        os.environ["PYTHONPATH"] = theirs
    sys.path[:] = [folder for folder in sys.path if folder != here]


if __name__ == "sitecustomize":
    _leave_the_path()
    if sys.version_info >= (3, 7) and isinstance(sys.stdout, io.TextIOWrapper):
        FloodBuffer(sys.stdout)
    # The job's own, if it has one. If not, Python takes the error to mean just that.
    del sys.modules[__name__]
    import sitecustomize  # type: ignore[import-not-found]  # noqa: F401
