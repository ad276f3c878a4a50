"""Real `runtend` processes in a home of their own."""

import json
import os
import socket
import subprocess
import sys
import textwrap
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from runtend.link.connection.local import LocalMonitor
from runtend.system.home import Home
from tests.support.waiting import eventually

RUNTEND = str(Path(sys.executable).with_name("runtend"))
HOST_HOMES = ("DSH_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")

# Prints a loss that turns NaN when told to, and ends when told to.
TRAINER = """
import sys
for step in range(5):
    print(f"step={step} loss={2 - step / 10}")
for order in sys.stdin:
    for step in range(step + 1, step + 5):
        print(f"step={step} loss={order.strip()}")
"""


def python(source):
    return [sys.executable, "-c", textwrap.dedent(source)]


class Running:
    """A process in the background, whose output goes to files."""

    def __init__(self, command, folder, name, **options):
        self._out = folder / f"{name}.out"
        self._err = folder / f"{name}.err"
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=out, stderr=err, start_new_session=True, **options
            )

    @property
    def stdout(self):
        return self._out.read_text(errors="replace")

    @property
    def stderr(self):
        return self._err.read_text(errors="replace")

    @property
    def watch(self):
        return self.expect("watching as ").split("watching as ")[1].split(",")[0]

    def expect(self, text, count=1, stream="stderr"):
        try:
            eventually(lambda: getattr(self, stream).count(text) >= count)
        except AssertionError:
            raise AssertionError(f"no {text!r} in {stream}:\n{getattr(self, stream)[-3000:]}") from None
        return getattr(self, stream)

    def tell(self, line):
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def finish(self):
        self.process.stdin.close()
        return self.process.wait(40)

    def kill(self):
        if self.process.poll() is None:
            root = psutil.Process(self.process.pid)
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()


class Machine:
    def __init__(self, folder, runtend=RUNTEND):
        self.folder = folder
        self.runtend = runtend
        self.home = folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("RUNTEND_", "PYTHONUNBUFFERED"))}
        self.env.pop("COLUMNS", None)  # pytest's workers inherit it from readline, and `status` would fit it.
        self.env["RUNTEND_HOME"] = str(self.home)
        self.env |= {name: str(folder / name.partition("_")[0].lower()) for name in HOST_HOMES}
        self.local = LocalMonitor(Home(self.home))
        self._running = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for running in self._running:
            running.kill()
        self.local.stop()

    @contextmanager
    def refused(self):
        """Name a monitor that refuses every connection, so that no local one is started."""
        with socket.socket() as refuses:
            refuses.bind(("127.0.0.1", 0))
            self.env |= {"RUNTEND_URL": f"http://127.0.0.1:{refuses.getsockname()[1]}", "RUNTEND_TOKEN": "t"}
            yield

    def stored(self):
        """Return every byte in the home: the spools, the logs, and Redis's file of all that was ever sent."""
        return b"".join(path.read_bytes() for path in self.home.rglob("*") if path.is_file())

    def configure(self, text):
        (self.home / "runtend.toml").write_text(textwrap.dedent(text))

    def call(self, *arguments, env=None, **options):
        options = {"capture_output": True, "text": True, "timeout": 60} | options
        return subprocess.run([self.runtend, *arguments], env=self.env | (env or {}), cwd=self.folder, **options)

    def spawn(self, command, env=None):
        name = f"process-{len(self._running)}"
        self._running.append(Running(command, self.folder, name, env=self.env | (env or {}), cwd=self.folder))
        return self._running[-1]

    def start(self, *arguments, env=None):
        return self.spawn([self.runtend, *arguments], env)

    def train(self, *options, env=None):
        return self.start("run", *options, "--", *python(TRAINER), env=env)

    def status(self, *name):
        done = self.call("status", *name, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def get(self, path):
        """Ask the local monitor without the cost of a process. The answer is empty while there is none."""
        with suppress(httpx.HTTPError):
            record = self.local.running()
            if record:
                headers = {"Authorization": f"Bearer {record.token}"}
                return httpx.get(record.url + path, headers=headers, verify=False).raise_for_status().json()
        return {}

    def watch_when(self, name, condition):
        """Return a watch's status once it meets the condition."""

        def status_if_met():
            status = self.get(f"/v1/watches/{name}")
            if status and condition(status):
                return status
            return None

        return eventually(status_if_met)
