"""A watch's turn in the digest. A bug of ours costs that watch its rules' memory, and no other watch anything."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

from runtend.detect.escalation.alarms import update_alarms
from runtend.detect.jobs.decide import decide
from runtend.detect.jobs.fold import apply, rebuild, survive
from runtend.detect.jobs.health import card
from runtend.detect.jobs.history.baselines import baseline_key, job_key
from runtend.detect.jobs.history.earlier_runs import as_baseline
from runtend.detect.jobs.state import Watch
from runtend.detect.jobs.summary import job_summary
from runtend.detect.jobs.telling import notices
from runtend.detect.jobs.telling.outgoing import Outgoing
from runtend.monitor.store import Store
from runtend.monitor.store.codec import dump_watch, load_watch
from runtend.monitor.store.work.streams import Digested, StreamLease
from runtend.protocol.checks import StreamEvent
from runtend.protocol.events import Mode
from runtend.protocol.mutes import Mutes
from runtend.protocol.settings import Settings
from runtend.text.normalising.words import clue

log = logging.getLogger(__name__)

_EVENT: TypeAdapter[StreamEvent] = TypeAdapter(StreamEvent)


def digest_watch(store: Store, lease: StreamLease, settings: Settings, mode: Mode) -> Digested:
    watch = load_watch(lease.spec, lease.state)
    skipped = watch.skipped_bytes
    if not lease.state and watch.spec.command:
        watch.baseline = store.baselines.get(lease.user, baseline_key(watch.spec))
        watch.wrong = store.ratings.wrong_of(lease.user, job_key(watch.spec))
    if not watch.detection.current:
        with _surviving(watch):
            rebuild(watch, settings)
    for event in lease.events:
        with _surviving(watch):
            apply(watch, _EVENT.validate_json(event), settings)
    if lease.caught_up:
        out = _decide(watch, settings, mode, lease.mutes)
    else:
        out = Outgoing(watch)
    if lease.caught_up and (run := as_baseline(watch)):
        store.baselines.add(lease.user, baseline_key(watch.spec), run)
    told = watch.summary
    watch.summary = job_summary(watch).model_dump_json()
    escalates = lease.caught_up and ((mode == "act" and settings.escalation.destinations) or watch.alarms)
    if escalates:
        alarms = update_alarms(watch, out, settings.escalation)
    else:
        alarms = None
    return Digested(
        state=dump_watch(watch),
        card=card(watch),
        mode=mode,
        send=out.send,
        withdraw=out.withdraw,
        check_in_s=0 if out.check_now else None if lease.state else settings.watch.first_check_s,
        finished=lease.caught_up and watch.ended is not None,
        calm=lease.caught_up and watch.calm,
        job_summary=watch.summary if watch.summary != told else None,
        alarms=alarms,
        clues=[found for message in out.send for line in reversed(message.evidence) if (found := clue(line))],
        counts={"dropped_bytes": watch.skipped_bytes - skipped} if watch.skipped_bytes > skipped else {},
        is_trial=watch.spec.is_trial,
        read_at=watch.link_time,
    )


def _decide(watch: Watch, settings: Settings, mode: Mode, mutes: Mutes) -> Outgoing:
    with _surviving(watch):
        return decide(watch, settings, mode, mutes)
    out = Outgoing(watch)
    notices.review(watch, out)
    return out


@contextmanager
def _surviving(watch: Watch) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.exception("watch %s failed inside the monitor", watch.spec.watch)
        survive(watch, error)
