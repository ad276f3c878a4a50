"""A real link, joined to a `Scenario` without a network."""

from types import SimpleNamespace

from runtend.link.connection.client import Client
from runtend.link.connection.target import Target
from runtend.link.link import Link
from runtend.protocol.settings import Settings


def transport_to(monitor):
    def transport(method, url, headers, body, timeout_s):
        response = monitor.api.request(method, url, headers=headers, content=body)
        return response.status_code, response.content

    return transport


def link_to(monitor, folder, notify):
    """Return a link of the user `ada`, which has not been started."""
    monitor.headers("ada")
    target = Target("the monitor", lambda: folder, lambda: ("http://testserver", "token-of-ada"))
    host = SimpleNamespace(deliver=None, withdraw=None, notify=notify)
    return Link(Client(target, transport_to(monitor)), Settings(), host)


def send_through_a_link(monitor, folder, events):
    """Send the events, and return the link's own notices."""
    told = []
    link = link_to(monitor, folder, told.append)
    link.append(events)
    link.start()
    link.flush(patience_s=30)
    return told
