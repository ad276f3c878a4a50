"""What is going on for a member now. It is asked for every few seconds, so it reads nothing that is long over."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from runtend.monitor.api.context import Bearer, Caller, Monitor, TheMonitor, identify
from runtend.monitor.store.watches.summaries import session_summary, watch_summary
from runtend.protocol.events import BEHIND_AFTER_S
from runtend.protocol.filters import Filter
from runtend.protocol.status import Glance, TokenInfo
from runtend.protocol.wording.listing import status_line

router = APIRouter(prefix="/v1", tags=["status"])

RECENT_S = 15 * 60
RECENT_WATCHES = 20
UNSEEN_MATTERS_S = 3 * 24 * 3600  # A failure on Friday night is still there on Monday.
MOST_UNSEEN = 200


@router.get("/glance")
def glance(caller: Caller, monitor: TheMonitor) -> Glance:
    """List the caller's watches and sessions that are live, have just ended, or need attention."""
    return _glance(caller, monitor)


@router.get("/glance/line", response_class=PlainTextResponse)
def glance_line(bearer: Bearer, monitor: TheMonitor) -> str:
    """The same in a few words. A status bar asks for ever, so this does not keep an idle local monitor up."""
    return status_line(_glance(identify(monitor, bearer), monitor))


def _glance(caller: TokenInfo, monitor: Monitor) -> Glance:
    store = monitor.store
    mode = monitor.settings().mode
    now = store.now()
    unseen = Filter(owner=caller.name, within_s=UNSEEN_MATTERS_S, limit=MOST_UNSEEN)
    watches, sessions = store.records.at(
        [
            *store.records.recent_refs(caller.name, now - RECENT_S, RECENT_WATCHES),
            *store.catalogue.needing_attention(caller, unseen).refs,
        ]
    )
    return Glance(
        now=now,
        watches=[watch_summary(watch, mode, now) for watch in watches],
        sessions=[session_summary(session, mode, now) for session in sessions if session.opened.has_agent],
        behind=store.metrics.load().unread_for_s > BEHIND_AFTER_S,
    )
