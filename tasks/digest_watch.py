"""A watch's turn in the digest. A bug of ours costs that watch its rules' memory, and no other watch anything."""

import logging

from pydantic import TypeAdapter

from runtend.core.events import Mode
from runtend.core.jobs import notices
from runtend.core.jobs.checks import StreamEvent
from runtend.core.jobs.decide import decide
from runtend.core.jobs.fold import apply, survive
from runtend.core.jobs.news import job_news
from runtend.core.jobs.outgoing import Outgoing
from runtend.core.jobs.state import Watch
from runtend.core.settings import Settings
from runtend.store.codec import dump_watch, load_watch
from runtend.store.streams import Digested, StreamLease

log = logging.getLogger(__name__)

_EVENT: TypeAdapter[StreamEvent] = TypeAdapter(StreamEvent)


def digest_watch(lease: StreamLease, settings: Settings, mode: Mode) -> Digested:
    watch = load_watch(lease.spec, lease.state)
    for event in lease.events.values():
        try:
            apply(watch, _EVENT.validate_json(event), settings)
        except Exception as error:
            _survive(watch, error)
    out = _decide(watch, settings, mode) if lease.caught_up else Outgoing(watch)
    check_in_s = 0 if out.check_now else None if lease.state else settings.watch.first_check_s
    finished = lease.caught_up and watch.ended is not None
    told, watch.news = watch.news, job_news(watch).model_dump_json()
    news = watch.news if watch.news != told else None
    return Digested(dump_watch(watch), out.send, out.withdraw, check_in_s, finished, news)


def _decide(watch: Watch, settings: Settings, mode: Mode) -> Outgoing:
    try:
        return decide(watch, settings, mode)
    except Exception as error:
        _survive(watch, error)
        out = Outgoing(watch)
        notices.review(watch, out)
        return out


def _survive(watch: Watch, error: Exception) -> None:
    log.error("watch %s failed inside the monitor", watch.spec.watch, exc_info=error)
    survive(watch, error)
