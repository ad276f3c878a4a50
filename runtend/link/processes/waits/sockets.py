"""The sockets that a process may be waiting on."""

from typing import Any

import psutil

from runtend.protocol.samples import LOCAL, Wait

_SYSTEMS_SOCKETS = ("/var/run/mDNSResponder", "/var/run/syslog")


def network_sockets(process: psutil.Process) -> dict[int, tuple[str, str]]:
    """Return, by descriptor, the kind of wait that each socket stands for, and its address."""
    found = {}
    for connection in process.net_connections("inet"):
        address = connection.raddr or connection.laddr
        if not address:
            continue
        host = address.ip
        if ":" in host:
            host = f"[{host}]"
        # The status decides, since a UDP client that waits for its answer has no peer either.
        if connection.status == psutil.CONN_LISTEN:
            on = "listen"
        else:
            on = "socket"
        found[connection.fd] = (on, f"{host}:{address.port}")
    return found


def possible_socket_waits(process: psutil.Process) -> list[Wait]:
    """Return a wait for each kind of socket that is open. Where a wait cannot be read, it may be any of these."""
    addresses = dict(network_sockets(process).values())
    if "socket" not in addresses and any(map(_may_be_awaited, process.net_connections("unix"))):
        addresses["socket"] = LOCAL
    return [Wait(on=on, what=address) for on, address in addresses.items()]


def _may_be_awaited(connection: Any) -> bool:
    """Node gives its children sockets for their standard streams, and macOS's own libraries keep some open."""
    return connection.fd > 2 and not str(connection.raddr).endswith(_SYSTEMS_SOCKETS)
