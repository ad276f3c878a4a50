from types import SimpleNamespace

from runtend.link.connection.client import Client
from runtend.link.connection.target import Target
from runtend.link.link import Link
from runtend.protocol.settings import Settings


def send_through_a_link(monitor, folder, events):
    """Send the events through a real link, and return its own notices."""
    monitor.headers("ada")

    def transport(method, url, headers, body, timeout_s):
        response = monitor.api.request(method, url, headers=headers, content=body)
        return response.status_code, response.content

    told = []
    client = Client(Target("the monitor", lambda: folder, lambda: ("http://testserver", "token-of-ada")), transport)
    link = Link(client, Settings(), SimpleNamespace(deliver=None, withdraw=None, notify=told.append))
    link.append(events)
    link.start()
    link.flush(patience_s=30)
    return told
