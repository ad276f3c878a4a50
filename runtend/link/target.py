"""Which monitor to talk to: the team's if one is named, else this machine's own."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from runtend.errors import SettingsError
from runtend.home import Home
from runtend.link.local import LocalMonitor


@dataclass(frozen=True)
class Target:
    name: str
    spools: Path  # One folder per monitor, so that nothing left behind reaches the wrong one.
    address: Callable[[], tuple[str, str]]  # The URL and token. They can change while a link runs.
    local: LocalMonitor | None = None


def choose_target(home: Home) -> Target:
    url = os.environ.get("RUNTEND_URL", "").strip().rstrip("/")
    if not url:
        return local_target(home)
    token = os.environ.get("RUNTEND_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise SettingsError("RUNTEND_URL is set, so RUNTEND_TOKEN must hold a token; `runtend token create` makes one")
    spools = home.folder(f"spool-{hashlib.sha256(f'{url} {token}'.encode()).hexdigest()[:12]}")
    return Target(f"the team monitor at {_origin(url)}", spools, lambda: (url, token))


def local_target(home: Home) -> Target:
    local = LocalMonitor(home)

    def address() -> tuple[str, str]:
        record = local.ensure()
        return record.url, record.token

    return Target("the local monitor", home.folder("spool-local"), address, local)


def _origin(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise SettingsError("RUNTEND_URL must look like https://monitor.example.com or http://host:8000")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
