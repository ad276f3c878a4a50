"""Runs inside a Python job of `runtend run`, which has switched that job's buffering off to see each line at once.

Two system calls for each `print` can make a job that floods its output twice as slow. So while it floods, its
output is buffered as it would be without runtend, and a thread flushes it often. Any other job gets no thread.

This is the job's Python, which need not have runtend. It imports only what is built in, and buffers from 3.7 on.
"""

import _thread
import atexit
import io
import os
import sys
from time import monotonic, sleep  # By name, since the job's tests may patch the module.

FLOOD_WRITES = 20000  # Within a second.
FLUSH_EVERY_S = 0.05
FLUSHES = 60  # Then buffering ends with the next write, and a flood that goes on must show itself again.


class FloodBuffer:
    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream, self._raw, self._write = stream, stream.buffer, stream.write
        self._lock = _thread.RLock()
        self._writes, self._since = 0, monotonic()
        self._writer = None  # type: object
        self._is_over = False
        vars(stream)["write"] = self._counted_write
        atexit.register(self._end)  # Python aborts if a thread holds a buffer as it exits.
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._end)  # The child would have the buffer, and no thread.

    def _counted_write(self, text: str) -> int:
        if self._is_over:
            self._end()
        self._writes += 1
        if self._writes >= FLOOD_WRITES:
            self._writes, since, self._since = 0, self._since, monotonic()
            if self._since - since < 1:
                self._begin()
        return self._write(text)

    def _begin(self) -> None:
        with self._lock:
            stream = self._stream
            if self._writer or not stream.write_through or vars(stream).get("write") != self._counted_write:
                return  # The job has arranged its output itself.
            try:
                # The text layer does the buffering. This is for its lock, which keeps a flush from being overtaken.
                writer = io.BufferedWriter(io.FileIO(stream.fileno(), "w", closefd=False), 1)
                _thread.start_new_thread(self._flush_often, (writer,))
                stream.reconfigure(write_through=False)
            except (OSError, ValueError, RuntimeError):
                return
            self._writer = writer
            vars(self._raw).update(write=writer.write, flush=writer.flush)
            del vars(stream)["write"]

    def _flush_often(self, writer: object) -> None:
        flushes = 0
        while True:
            sleep(FLUSH_EVERY_S)
            with self._lock:
                if self._writer is not writer:
                    return
                try:  # noqa: SIM105
                    type(self._stream).flush(self._stream)
                except (OSError, ValueError):  # The job meets the error itself, when it next writes or exits.
                    pass
                flushes += 1
                if flushes == FLUSHES:  # Only the thread that writes can end it without a race.
                    self._is_over = True
                    vars(self._stream).setdefault("write", self._counted_write)

    def _end(self) -> None:
        self._is_over = False
        with self._lock:
            if not self._writer:
                return
            self._writer, self._writes, self._since = None, 0, monotonic()
            try:  # noqa: SIM105
                self._stream.reconfigure(write_through=True)
            except (OSError, ValueError):
                pass
            for name in ("write", "flush"):
                vars(self._raw).pop(name, None)
            vars(self._stream).setdefault("write", self._counted_write)


def _leave_the_path() -> None:
    """The job and its children find the path that they would have had."""
    here = os.path.dirname(__file__)  # noqa: PTH120
    theirs = [folder for folder in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if folder != here]
    if theirs:
        os.environ["PYTHONPATH"] = os.pathsep.join(theirs)
    sys.path[:] = [folder for folder in sys.path if folder != here]


if __name__ == "sitecustomize":
    _leave_the_path()
    if sys.version_info >= (3, 7) and isinstance(sys.stdout, io.TextIOWrapper):
        FloodBuffer(sys.stdout)
    # The job's own, if it has one. If not, Python takes the error to mean just that.
    del sys.modules[__name__]
    import sitecustomize  # type: ignore[import-not-found]  # noqa: F401
