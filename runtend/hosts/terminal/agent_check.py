"""Checks that the agent's session to which a terminal sends its messages exists."""

import logging
import time

from runtend.errors import NotFoundError, RuntendError
from runtend.link.connection.client import Client
from runtend.link.sessions.open_sessions import opened_here_at
from runtend.system.home import Home
from runtend.system.waiting import wait_until

log = logging.getLogger(__name__)

NEW_SESSION_S = 15  # The link of a session that has just begun gets this long to tell the monitor of it.


def stays_unknown(session: str, client: Client, home: Home) -> bool:
    """Return whether the monitor says that it has no such session. For a new session, this waits."""
    patience_s = opened_here_at(home, session) + NEW_SESSION_S - time.time()
    return not wait_until(lambda: not _is_unknown(session, client), patience_s, every_s=1)


def _is_unknown(session: str, client: Client) -> bool:
    try:
        client.wait_for_monitor()
        client.session(session)
    except NotFoundError:
        return True
    except RuntendError:
        log.debug("the monitor could not be asked about session %s", session, exc_info=True)
    return False
