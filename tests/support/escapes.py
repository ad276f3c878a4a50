"""Processes that outlive whoever has started them."""

from contextlib import suppress

import psutil

# It prints its port. Like many a server, it answers SIGTERM with a traceback.
SERVER = """
import pathlib, signal, socket, time
def leave(*_):
    raise RuntimeError("the event loop was closed")
signal.signal(signal.SIGTERM, leave)
server = socket.create_server(("127.0.0.1", 0))
print("listening on", server.getsockname()[1], flush=True)
while not pathlib.Path("crash").exists():
    time.sleep(0.05)
raise ConnectionError("the database has gone away")
"""


class Strays:
    """The orphans that work in a test's own folder. They are killed when the test ends."""

    def __init__(self, folder):
        self._folder = str(folder.resolve())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.named(".py"):
            with suppress(psutil.Error):
                process.kill()

    def named(self, script):
        found = []
        for process in psutil.process_iter(["cwd", "cmdline"]):
            is_here = process.info["cwd"] == self._folder
            if is_here and any(word.endswith(script) for word in (process.info["cmdline"] or [])[:3]):
                found.append(process)
        return found
