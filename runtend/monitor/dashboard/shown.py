"""Reads the sessions and jobs that the catalogue has found, as a visitor may see them."""

from typing import NamedTuple

from runtend.monitor.api.context import Monitor
from runtend.monitor.api.views import as_shown_to
from runtend.monitor.store.refs import make_ref, session_stream, subject_of
from runtend.monitor.store.watches.catalogue import Found
from runtend.monitor.store.watches.summaries import session_summary, watch_summary
from runtend.protocol.attention import Listed
from runtend.protocol.status import TeamWatch, TokenInfo


class Shown(NamedTuple):
    total: int
    rows: list[Listed | TeamWatch]


def shown(found: Found, caller: TokenInfo, monitor: Monitor) -> Shown:
    records = monitor.store.records
    mode = monitor.settings().mode
    now = monitor.store.now()

    rows: dict[str, Listed | TeamWatch] = {}
    for watch in records.watches_at([ref for ref in found.refs if not subject_of(ref).is_session]):
        rows[make_ref(watch.owner, watch.spec.watch)] = as_shown_to(caller, watch_summary(watch, mode, now))
    for session in records.sessions_at([ref for ref in found.refs if subject_of(ref).is_session]):
        rows[session_stream(session.owner, session.opened.session)] = session_summary(session, mode, now)
    return Shown(found.total, [rows[ref] for ref in found.refs if ref in rows])
