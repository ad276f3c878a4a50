"""Puts a page of a search in the order of attention. The monitor fills its pages with the latest first."""

from runtend.protocol.attention import in_order
from runtend.protocol.status import SessionPage, TeamWatch, WatchPage, WatchSummary


def sessions_in_order(found: SessionPage) -> SessionPage:
    return found.model_copy(update={"sessions": in_order(found.sessions, found.now)})


def watches_in_order(found: WatchPage) -> WatchPage:
    """Leave teammates' watches to the end, since too little is known of them to rank them."""
    own = [watch for watch in found.watches if isinstance(watch, WatchSummary)]
    others = [watch for watch in found.watches if isinstance(watch, TeamWatch)]
    return found.model_copy(update={"watches": [*in_order(own, found.now), *others]})
