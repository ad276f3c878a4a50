"""The real tap in a real shell, and the real bridge, with a monitor on a fake clock."""

import secrets
import threading
import time

import pytest

from runtend.link.bridge.bridge import Bridge
from runtend.link.bridge.protocol import CallEnded, Close, Happened, Open, Receipt
from runtend.link.connection.client import Client
from runtend.link.connection.target import Target
from runtend.link.kept.store import KeptStore
from runtend.link.link import Link
from runtend.link.sessions.raw_events import RawToolResult
from runtend.protocol.settings import Settings
from tests.hosts.tap.agent_shell import PATIENCE_S, AgentShell
from tests.support.links import transport_to
from tests.support.scenario import Scenario

FAILS = """
echo the suite begins
echo 'customer ada, card ending 4242'
echo "E   AssertionError: total is ${1:-41}, and the key was ghp_$(printf 'a1B2c3%.0s' 1 2 3 4 5 6)"
echo 'FAILED tests/test_cart.py::test_total'
echo '1 failed, 7 passed in 0.05s'
seq -f 'dropping table %g' 40
exit 1
"""
PASSES = "echo '8 passed in 0.05s'; seq -f 'dropping table %g' 40"


class FilteredHost:
    """With `names_calls`, a command is told which call it is. Without, it is known only by its text."""

    def __init__(self, monitor, folder, monkeypatch, *, program="bash", names_calls=True, mode="act"):
        self.monitor = monitor
        self.shell = AgentShell(program, folder, host={True: "codex", False: "claude-code"}[names_calls])
        self.shell.files |= {"run_tests.sh": FAILS, "good_tests.sh": PASSES}
        self.settings = Settings()
        self.orders = []
        self.spool = []
        self.kept = KeptStore(self.shell.home)
        self.session = monitor.session(name="s1")
        monkeypatch.setattr(Link, "append", lambda _, events: self.spool.extend(events))
        monkeypatch.setattr("runtend.link.filtered.reminders.MONITOR_PATIENCE_S", PATIENCE_S)

        monitor.headers("ada")
        target = Target("the monitor", lambda: folder, lambda: ("http://testserver", "token-of-ada"))
        self.client = Client(target, transport_to(monitor))
        self.bridge = Bridge("toy", mode, self.shell.home, lambda: self.settings, self.client, self.orders.append)
        self._open = []
        self.open("s1")
        self.status()

    def open(self, session, **fields):
        self._open.append(session)
        self.bridge.hear(Open(session=session, cwd=str(self.shell.project), **fields))

    def close(self):
        for session in self._open:
            self.bridge.hear(Close(session=session))

    def start(self, command, session="s1", **options):
        """Run a command in that session's name, and return what its host would then tell the link."""
        call = secrets.token_hex(4)
        self.shell.environ |= dict.fromkeys(("CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"), session)
        self.shell.environ["CODEX_TOOL_CALL_ID"] = call
        began = time.time()
        shown = self.shell.run(command, **options).stdout.decode()
        return CallEnded(session=session, call=call, command=command, shown=shown, started_at=began)

    def finish(self, call):
        """Return the texts that would go to the model with the call's result."""
        self.orders.clear()
        done = threading.Event()
        if self.bridge.examine(call, done.set):
            assert done.wait(PATIENCE_S)
        result = RawToolResult(tool="Bash", input={"command": call.command}, exit_code=0, output=call.shown)
        self.bridge.hear(Happened(session=call.session, event=result))

        delivered = [order for order in self.orders if order.op == "deliver"]
        for order in delivered:
            assert (order.session, order.wakes) == (call.session, False)
            self.bridge.hear(Receipt(op="seen", message=order.id))
        return [order.text for order in delivered]

    def run(self, command, session="s1", **options):
        return self.finish(self.start(command, session, **options))

    def sent(self):
        self.bridge._events.wait()
        return self.spool

    def status(self):
        self.session.send(*self.sent())
        self.spool.clear()
        return self.client.session("s1")

    def raw_files(self):
        folders = [path for session in self.bridge._sessions.values() for path in session.drop_box._boxes]
        return list({path for folder in [self.shell.copies, *folders] for path in folder.rglob("*") if path.is_file()})


@pytest.fixture
def monitor(empty_redis, tmp_path):
    return Scenario(empty_redis, tmp_path)


@pytest.fixture
def make_host(monitor, tmp_path, monkeypatch):
    hosts = []

    def make(**options):
        hosts.append(FilteredHost(monitor, tmp_path, monkeypatch, **options))
        return hosts[-1]

    yield make
    for host in hosts:
        host.close()


@pytest.fixture
def host(make_host):
    return make_host()
