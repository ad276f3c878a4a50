"""Sends an alert to one of the monitor's destinations."""

import logging

from runtend.monitor.store import Store
from runtend.protocol.settings import Settings

log = logging.getLogger(__name__)


def send_alert(store: Store, settings: Settings, destination: str, title: str, body: str) -> bool:
    """Return whether it arrived."""
    from runtend.monitor.notify import notify  # Apprise is large, and most monitors never tell anyone.

    problem = notify(settings.escalation.destinations[destination], title, body)
    if problem:
        log.warning("could not escalate to %s: %s", destination, problem)
        store.metrics.count("escalation_errors")
        return False
    store.metrics.count("escalations")
    return True
