"""The one list of hosts. Code outside a host's folder reaches the host only through this list."""

from runtend.hosts.claude_code.host import ClaudeCode
from runtend.hosts.codex.host import Codex
from runtend.hosts.dsh.host import Dsh
from runtend.hosts.host import Host

HOSTS: tuple[Host, ...] = (
    Dsh(),
    ClaudeCode(),
    Codex(),
)


def host_named(name: str) -> Host:
    """Return the host with that name, or raise `KeyError`."""
    by_name = {host.name: host for host in HOSTS}
    return by_name[name]


def host_names() -> list[str]:
    return [host.name for host in HOSTS]
