import pytest

from runtend.link.bridge.bridge import Bridge
from runtend.link.bridge.protocol import Happened, Open
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.sessions.raw_events import RawNeeds, RawTurnEnd
from runtend.protocol.messages import STEERS_IGNORED, Message
from runtend.protocol.settings import Settings
from runtend.system.home import Home

ASKS = RawNeeds(needs="permission", asked="make")


@pytest.mark.parametrize(
    ("events", "halts"), [([ASKS], False), ([ASKS, RawNeeds(needs=None)], True), ([ASKS, RawTurnEnd()], True)]
)
def test_a_halt_dismisses_no_prompt(events, halts, tmp_path, monkeypatch):
    monkeypatch.setattr("runtend.link.bridge.delivery.notify_desktop", lambda _: None)
    home = Home.from_environment()
    settings = Settings(supervisor={"halt": True})
    orders = []
    bridge = Bridge("toy", "act", home, lambda: settings, Client(choose_target(home)), orders.append)
    bridge.hear(Open(session="s1", cwd=str(tmp_path)))
    for event in events:
        bridge.hear(Happened(session="s1", event=event))

    notice = Message(id="m", kind="notice", session="s1", cause=STEERS_IGNORED, summary="", evidence=[], text="")
    bridge._courier.deliver(notice)
    assert ("halt" in [order.op for order in orders]) == halts
