"""Finds the monitor that `choose_target` would choose, without its libraries, and never starts one."""

import _socket
import json
import os
import sys

from runtend.system.quick_home import home_path

TYPE_CHECKING = False  # To import `typing` would be slow.
if TYPE_CHECKING:
    from typing import Any

NEARBY = ("http://127.0.0.1:", "http://localhost:")


class Address:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self.token = token

    @property
    def is_nearby(self) -> bool:
        return self.url.startswith(NEARBY) and self.url.rpartition(":")[2].isdecimal()


def find_address() -> Address | None:
    """Return the team's monitor if one is named, or else the local one if it runs."""
    home = home_path()
    login = _read(os.path.join(home, "login.json"))
    url = os.environ.get("RUNTEND_URL", "").strip().rstrip("/")
    if url:
        return Address(url, _token_for(url, login))
    if login:
        return Address(login["url"], login["token"])
    return _local_address(os.path.join(home, "machines"))


def _token_for(url: str, login: dict[str, str]) -> str:
    token = os.environ.get("RUNTEND_TOKEN", "").strip()
    if token:
        return token
    token_file = os.environ.get("RUNTEND_TOKEN_FILE")
    if token_file:
        with open(token_file, encoding="utf-8-sig") as file:
            return file.read().strip()
    if login.get("url") == url:
        return login["token"]
    return ""


def _local_address(machines: str) -> Address | None:
    """Look in the folder of this host name, or else in all of them, since a laptop's name changes."""
    if not os.path.isdir(machines):
        return None
    names = sorted(os.listdir(machines))
    host = _socket.gethostname()
    if host in names:
        names = [name for name in names if name == host or name.startswith(f"{host}-")]

    for name in names:
        record = _read(os.path.join(machines, name, "monitor", "monitor.json"))
        if record and _is_running(record["process"]["pid"]):
            return Address(record["url"], record["token"])
    return None


def _is_running(pid: int) -> bool:
    if sys.platform == "win32":
        return True  # There, any signal would end it.
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _read(path: str) -> "dict[str, Any]":
    try:
        with open(path, "rb") as file:
            return dict(json.load(file))
    except (FileNotFoundError, NotADirectoryError):
        return {}
