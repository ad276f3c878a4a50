"""What a token left unsent, before its user was known, goes to that user and to no other."""

import hashlib
import json
import shutil
import time

import pytest

from runtend.link.connection.client import Client
from runtend.link.connection.login import load_login
from runtend.link.connection.target import team_target
from runtend.link.sending.sender import send_left_behind
from runtend.link.sending.spool import Spool
from runtend.protocol.events import Started
from runtend.system.home import Home
from tests.support.machine import Machine

MAX_BYTES = 1 << 20


class Desktop:
    """A machine on which an earlier release has logged ada in."""

    def __init__(self, monitor, machine):
        self.monitor = monitor
        self.machine = machine
        self.home = Home(machine.home)
        self.token = self.new_token("ada")
        self.url = monitor.local.running().url
        (machine.home / "login.json").write_text(json.dumps({"url": self.url, "token": self.token}))
        mark = hashlib.sha256(f"{self.url} {self.token}".encode()).hexdigest()[:12]
        self.folder = self.home.folder(f"spool-{mark}")

    def new_token(self, user):
        return self.monitor.call("token", "create", user).stdout.strip()

    def spool(self, watch, folder=None):
        spool = Spool.create(folder or self.folder, MAX_BYTES)
        spool.append([Started(at=time.time(), watch=watch, session="gone")])
        return spool

    def log_in(self, token):
        self.machine.call("login", self.url, input=token).check_returncode()

    def sent(self):
        """The member's watches, once a new link has sent what was left behind."""
        client = Client(team_target(self.home, load_login(self.home)))
        send_left_behind(client, MAX_BYTES)
        return [watch.id for watch in client.overview().watches]


@pytest.fixture
def desktop(machine, tmp_path):
    with Machine(tmp_path / "desktop") as other:
        yield Desktop(machine, other)


@pytest.mark.parametrize("same_token", [True, False])
def test_the_same_member_sends_it(desktop, same_token):
    desktop.spool("w-left").close()
    desktop.log_in(desktop.token if same_token else desktop.new_token("ada"))
    assert desktop.sent() == ["w-left"]


@pytest.mark.parametrize("revoked", [False, True])
def test_another_member_does_not(desktop, revoked):
    desktop.spool("w-left").close()
    if revoked:
        desktop.monitor.call("token", "revoke", "ada").check_returncode()
    desktop.log_in(desktop.new_token("bob"))
    assert desktop.sent() == []
    assert len(list(desktop.folder.glob("*.db"))) == 1


def test_a_running_link_keeps_its_spool_until_it_has_ended(desktop):
    running = desktop.spool("w-before")
    desktop.log_in(desktop.token)
    assert desktop.sent() == []
    running.append([Started(at=time.time(), watch="w-after", session="gone")])
    running.close()
    assert sorted(desktop.sent()) == ["w-after", "w-before"]


def test_the_last_events_of_a_killed_link_come_too(desktop):
    elsewhere = desktop.home.folder("elsewhere")
    spool = desktop.spool("w-left", elsewhere)
    shutil.copytree(elsewhere, desktop.folder, dirs_exist_ok=True)  # With SQLite's log, which closing would remove.
    spool.close()
    desktop.log_in(desktop.token)
    assert desktop.sent() == ["w-left"]
    assert not list(desktop.folder.iterdir())
