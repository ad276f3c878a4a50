"""Connects a command to the monitor."""

from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.system.home import Home
from runtend.system.settings_file import load_settings


def connect() -> Client:
    """Return a client of the monitor in use, which is started first if it is the local one."""
    home = Home.from_environment()
    load_settings(home)  # A bad setting is named here, not left in a background monitor's log.
    client = Client(choose_target(home))
    client.wait_for_monitor()
    return client
