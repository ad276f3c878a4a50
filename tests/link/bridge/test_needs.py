"""What the real bridge makes of an agent's needs and turns, with its events going to a monitor on a fake clock."""

import os
import pty

import pytest

from runtend.link.bridge.bridge import Bridge
from runtend.link.bridge.protocol import Happened, Open
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.link import Link
from runtend.link.sessions.raw_events import RawNeeds, RawTurnEnd, RawUserMessage
from runtend.protocol.events import SessionTerminal
from runtend.protocol.messages import STEERS_IGNORED, Message
from runtend.protocol.settings import Settings
from runtend.system.home import Home

ASKS = RawNeeds(needs="permission", asked="make")
REQUEST = RawUserMessage(text="go on")


class Host:
    def __init__(self, monitor, folder, monkeypatch):
        self.folder = folder
        self.orders = []
        self.settings = Settings(supervisor={"halt": True}, link={"exclude": [str(folder / "secret")]})
        self._session = monitor.session(name="s1")
        self._spool = []
        monkeypatch.setattr(Link, "append", lambda _, events: self._spool.extend(events))
        home = Home.from_environment()
        self.bridge = Bridge("toy", "act", home, lambda: self.settings, Client(choose_target(home)), self.orders.append)

    def open(self, session="s1", **fields):
        self.bridge.hear(Open(session=session, cwd=str(self.folder), **fields))

    def tell(self, *events, session="s1", **fields):
        for event in events:
            self.bridge.hear(Happened(session=session, event=event.model_copy(update=fields)))

    def status(self):
        self.bridge.tick()
        self.bridge._events.wait()
        self._session.send(*self._spool)
        self._spool.clear()
        return self._session.status()

    def is_halted_by_a_notice(self):
        notice = Message(id="m", kind="notice", session="s1", cause=STEERS_IGNORED, summary="", evidence=[], text="")
        self.bridge._courier.deliver(notice)
        return "halt" in [order.op for order in self.orders]


@pytest.fixture
def host(monitor, tmp_path, monkeypatch):
    monkeypatch.setattr("runtend.link.bridge.delivery.notify_desktop", lambda _: None)
    return Host(monitor, tmp_path, monkeypatch)


@pytest.mark.parametrize("asker", ["s1", "child"])
@pytest.mark.parametrize(("then", "halts"), [([], False), ([RawNeeds(needs=None)], True), ([RawTurnEnd()], True)])
def test_a_halt_dismisses_no_prompt(host, asker, then, halts):
    host.open()
    host.open("child", parent="s1")
    host.tell(ASKS, *then, session=asker)
    assert host.is_halted_by_a_notice() == halts


@pytest.mark.parametrize(("needs", "end"), [("permission", RawTurnEnd()), ("failed", REQUEST)])
def test_in_an_excluded_folder_a_need_begins_and_ends_without_its_words(host, needs, end):
    host.open()
    host.tell(REQUEST, RawNeeds(needs=needs, asked="cat diary"), places=["secret"])
    status = host.status()
    assert (status["needs"], status["asked"]) == (needs, "")
    host.tell(end, places=["secret"])
    status = host.status()
    assert (status["needs"], status["activity"]["request"]) == (None, "")


def test_a_link_for_jobs_only_tells_of_no_need(host):
    host.settings = Settings(link={"jobs_only": True})
    host.open()
    host.tell(ASKS)
    assert host.status()["needs"] is None


def test_a_key_in_its_terminal_is_a_look_at_a_long_turn(host, monkeypatch):
    for module in ("link.sessions.terminal", "detect.sessions.person"):
        monkeypatch.setattr(f"runtend.{module}.LONG_TURN_S", 0)
    keyboard, device = pty.openpty()
    os.utime(device, (0, 0))
    monkeypatch.setattr("runtend.link.bridge.opening.terminal_of", lambda _: SessionTerminal(device=os.ttyname(device)))
    monkeypatch.setattr("runtend.link.sessions.terminal.REDRAW_S", -2)  # A terminal's times are in whole seconds.
    host.open()
    host.tell(REQUEST, RawTurnEnd())
    assert host.status()["state"] == "finished"

    os.write(keyboard, b"\n")
    os.read(device, 1)
    assert host.status()["state"] == "idle"
    os.close(keyboard)
    os.close(device)
