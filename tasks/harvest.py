"""Stores the lessons that a session's fold has found."""

import hashlib
import logging

from runtend.detect.memory.harvest import Harvested
from runtend.detect.memory.projects import folder_of
from runtend.detect.memory.summary import INSTRUCTIONS, Summary, material, summarised
from runtend.monitor.judges import configured_judge
from runtend.monitor.judges.consult import BusyError, compose
from runtend.monitor.judges.failures import JudgeError
from runtend.monitor.store import Store
from runtend.monitor.store.codec import load_session
from runtend.monitor.store.connection.dispatch import HARVEST_TASK
from runtend.monitor.store.keys import owner
from runtend.protocol.events import SessionOpened
from runtend.protocol.lessons import Lesson
from runtend.protocol.settings import JudgeSettings

from .context import LEASE_MARGIN_S, Context, task, worker_context

log = logging.getLogger(__name__)


@task(HARVEST_TASK)
def harvest(session: str) -> None:
    run_harvest(worker_context(), session)


def run_harvest(context: Context, ref: str) -> None:
    store = context.store
    judge = context.settings().judge
    user = owner(ref)
    if not (claimed := store.lessons.claim_harvest(ref, judge.timeout_s + LEASE_MARGIN_S)):
        return
    opened = SessionOpened.model_validate_json(claimed[0])
    memory = load_session(*claimed).memory
    lessons, tokens = _summarise(store, judge, user, memory.found.lessons, memory.talk)
    stored = store.lessons.add(user, [_filed(lesson, user, opened) for lesson in lessons])
    taken = [lesson.id for lesson in memory.found.lessons]
    store.lessons.commit_harvest(
        ref, Harvested(at=store.now(), lessons=taken, talk=len(memory.talk), stored=stored, tokens=tokens)
    )


def _filed(lesson: Lesson, user: str, opened: SessionOpened) -> Lesson:
    """The same lesson in the same project has the same id, so it is stored once."""
    folder = folder_of(opened)
    name = hashlib.sha256(f"{user} {folder.repository} {lesson.id}".encode()).hexdigest()[:10]
    origin = {"owner": user, "project": folder.name, "repository": folder.repository, "session": opened.session}
    return lesson.model_copy(update={"id": name, **origin})


def _summarise(
    store: Store, settings: JudgeSettings, user: str, lessons: list[Lesson], talk: list[str]
) -> tuple[list[Lesson], int]:
    judge = configured_judge(settings)
    if not judge or not judge.chats or not (lessons or talk):
        return lessons, 0
    allowance = store.spending.allowance(user, settings, judge.fingerprint)
    try:
        summary, tokens = compose(judge, allowance, INSTRUCTIONS, material(lessons, talk), Summary)
    except (JudgeError, BusyError) as error:
        log.warning("storing lessons without a summary: %s", getattr(error, "cause", "the judge is busy"))
        return lessons, 0
    return summarised(lessons, talk, summary, store.now()), tokens
