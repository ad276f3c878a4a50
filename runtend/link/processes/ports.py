"""The ports that some processes listen on."""

from collections.abc import Iterable
from contextlib import suppress

import psutil

from runtend.system.process import PSUTIL_ERRORS


def listening_ports(processes: Iterable[psutil.Process]) -> list[int]:
    """Each process is asked by itself, since macOS lists the whole machine's sockets only for root."""
    ports = set()
    for process in processes:
        with suppress(*PSUTIL_ERRORS):
            sockets = process.net_connections("tcp")
            ports |= {socket.laddr.port for socket in sockets if socket.status == psutil.CONN_LISTEN and socket.laddr}
    return sorted(ports)
