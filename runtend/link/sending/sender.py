"""Sends a spool to the monitor."""

import logging
import sqlite3
import time
from http import HTTPStatus

from runtend.errors import RefusedError
from runtend.link.connection.client import Client
from runtend.link.sending.spool import Spool, SpooledEvent, left_behind
from runtend.protocol.events import Accepted

log = logging.getLogger(__name__)

LATE_AFTER_S = 3


def send_batch(client: Client, spool: Spool) -> Accepted:
    """Send the spool's oldest events. They stay in it if this raises."""
    rows, more = spool.next_batch()
    if rows:
        return _send(client, spool, rows, more)
    return Accepted()


def send_left_behind(client: Client, max_bytes: int) -> int:
    """Send what links that are gone could not. Return the number of spools."""
    count = 0
    for spool in left_behind(client.target.spools, max_bytes):
        count += 1
        try:
            while not spool.empty:
                send_batch(client, spool)
        except sqlite3.Error:  # One that cannot be written must not hold up the rest.
            log.exception("spool %s could not be sent", spool.id)
    return count


def _send(client: Client, spool: Spool, rows: list[SpooledEvent], more: bool) -> Accepted:
    backlog = more and time.time() - rows[-1].at > LATE_AFTER_S
    try:
        accepted = client.send_batch(spool.id, [row.body for row in rows], backlog=backlog)
    except RefusedError as refusal:
        too_large = refusal.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        if too_large and len(rows) > 1:  # A proxy's limit may be lower than the monitor's.
            return _send(client, spool, rows[: len(rows) // 2], more=True)
        if too_large:
            bad = rows
        else:
            bad = [row for index, row in enumerate(rows) if index in refusal.bad_events]
        if not bad:
            raise
        log.warning("giving up %d events: %s", len(bad), refusal)
        spool.give_up(bad)
        return Accepted()
    spool.accepted(rows)
    return accepted
