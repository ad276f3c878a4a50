"""Connects a command to the monitor."""

from runtend.link.connection.client import Client
from runtend.link.connection.target import Target, as_it_is, choose_target
from runtend.system.home import Home
from runtend.system.settings_file import load_settings


def connect() -> Client:
    """Return a client of the monitor in use, which is started first if it is the local one."""
    client = Client(_target())
    client.wait_for_monitor()
    return client


def connect_to_watch() -> Client:
    """Return a client for a command that outlasts outages. It starts the local monitor now, but not after a `down`."""
    target = _target()
    if target.local:
        Client(target).wait_for_monitor()
    return Client(as_it_is(target))


def _target() -> Target:
    home = Home.from_environment()
    load_settings(home)  # A bad setting is named here, not left in a background monitor's log.
    return choose_target(home)
