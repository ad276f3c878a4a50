"""Sends a spool to the monitor."""

import sqlite3
import time
from contextlib import suppress

from runtend.errors import RefusedError
from runtend.link.connection.client import Client
from runtend.link.sending.spool import Row, Spool, left_behind
from runtend.protocol.events import Accepted

LATE_AFTER_S = 3


def send_batch(client: Client, spool: Spool) -> Accepted:
    """Send the spool's oldest events. They stay in it if this raises."""
    rows, more = spool.next_batch()
    if rows:
        return _send(client, spool, rows, more)
    return Accepted()


def send_left_behind(client: Client, max_bytes: int) -> int:
    """Send what links that are gone could not. Returns the number of spools."""
    count = 0
    for spool in left_behind(client.target.spools, max_bytes):
        count += 1
        with suppress(sqlite3.Error):  # One that cannot be written must not hold up the rest.
            while not spool.empty:
                send_batch(client, spool)
    return count


def _send(client: Client, spool: Spool, rows: list[Row], more: bool) -> Accepted:
    backlog = more and time.time() - rows[-1].at > LATE_AFTER_S
    try:
        accepted = client.send_batch(spool.id, [row.body for row in rows], backlog=backlog)
    except RefusedError as refusal:
        if refusal.status == 413 and len(rows) > 1:  # A proxy's limit may be lower than the monitor's.
            return _send(client, spool, rows[: len(rows) // 2], more=True)
        bad = [row for index, row in enumerate(rows) if refusal.status == 413 or index in refusal.bad_events]
        if not bad:
            raise
        spool.give_up(bad)
        return Accepted()
    spool.accepted(rows)
    return accepted
