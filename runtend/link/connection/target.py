"""Which monitor to talk to: the team's if one is named, else this machine's own."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from runtend.errors import SettingsError, UnreachableError
from runtend.link.connection.local import LocalMonitor
from runtend.link.connection.login import Login, load_login
from runtend.link.sending.inherited_spools import collect_inherited
from runtend.system.credentials import read_secret
from runtend.system.home import Home


@dataclass(frozen=True)
class Target:
    name: str
    make_spools: Callable[[], Path]
    address: Callable[[], tuple[str, str]]  # The URL and token. They can change while a link runs.
    local: LocalMonitor | None = None

    @cached_property
    def spools(self) -> Path:
        """The folder of this monitor's spools. Each has its own, so that nothing reaches the wrong one."""
        return self.make_spools()


def choose_target(home: Home) -> Target:
    login = load_login(home)
    url = os.environ.get("RUNTEND_URL", "").strip().rstrip("/")
    if url:
        login = _login_from_environment(url, login)
    if login:
        return team_target(home, login)
    return local_target(home)


def _login_from_environment(url: str, stored: Login | None) -> Login:
    token = ""
    if stored and stored.url == url:
        token = stored.token
    token_file = os.environ.get("RUNTEND_TOKEN_FILE")
    if token_file:
        token = read_secret(Path(token_file))
    token = os.environ.get("RUNTEND_TOKEN", "").strip() or token

    if stored and stored.url == url and stored.token == token:
        return stored  # It also knows whose token that is.
    return Login(url, token)


def team_target(home: Home, login: Login) -> Target:
    origin = _origin(login.url)
    if not (login.token and login.token.isascii() and login.token.isprintable()):
        raise SettingsError(f"no token for {origin}: set RUNTEND_TOKEN, or run `runtend login {origin}`")
    name = spool_folder_name(login)
    return Target(f"the team monitor at {origin}", lambda: _spools(home, name), lambda: (login.url, login.token))


def spool_folder_name(login: Login) -> str:
    # It is named after the user where possible, so that their next token sends what a revoked one left.
    owner = f"{login.url} {login.user or login.token}"
    return f"spool-{hashlib.sha256(owner.encode()).hexdigest()[:12]}"


def local_target(home: Home) -> Target:
    local = LocalMonitor(home)

    def address() -> tuple[str, str]:
        if not local.folder.exists():  # To start a monitor would make the home again.
            raise UnreachableError(f"its home, {home.root}, has been deleted")
        if home.read_only:  # From inside a sandbox, the monitor can be neither seen among the processes nor started.
            record = local.record()
        else:
            record = local.ensure()
        if not record:
            raise UnreachableError("the local monitor is not up, and its home cannot be written")
        return record.url, record.token

    return Target("the local monitor", lambda: _spools(home, "spool-local"), address, local)


def as_it_is(target: Target) -> Target:
    """Return the same target, but one that starts no local monitor."""
    local = target.local
    if not local:
        return target

    def address() -> tuple[str, str]:
        record = local.running()
        if not record:
            raise UnreachableError("the local monitor is not running; the next agent or job starts it")
        return record.url, record.token

    return replace(target, address=address)


def _spools(home: Home, name: str) -> Path:
    if home.read_only:  # An agent's sandbox leaves a command only its temp folder.
        return Path(tempfile.mkdtemp(prefix="runtend-"))
    folder = home.folder(name)
    collect_inherited(home, folder)
    return folder


def _origin(url: str) -> str:
    """Check a monitor's address, and return it without any password."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise SettingsError(
            "the monitor's address (RUNTEND_URL) must look like https://monitor.example.com or http://host:8000"
        )
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
