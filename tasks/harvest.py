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
from runtend.monitor.store.refs import owner_of
from runtend.protocol.events import SessionOpened
from runtend.protocol.lessons import Lesson
from runtend.protocol.settings import JudgeSettings

from .context import LEASE_MARGIN_S, TaskContext, task, worker_context

log = logging.getLogger(__name__)

LESSON_ID_CHARS = 10


@task(HARVEST_TASK)
def harvest(session: str) -> None:
    run_harvest(worker_context(), session)


def run_harvest(context: TaskContext, ref: str) -> None:
    store = context.store
    judge = context.settings().judge
    user = owner_of(ref)
    claimed = store.lessons.claim_harvest(ref, judge.timeout_s + LEASE_MARGIN_S)
    if not claimed:
        return
    spec, state = claimed
    opened = SessionOpened.model_validate_json(spec)
    memory = load_session(spec, state).memory

    lessons, tokens = _summarise(store, judge, user, memory.found.lessons, memory.talk)
    stored = store.lessons.add(user, [_filed(lesson, user, opened) for lesson in lessons])
    taken = [lesson.id for lesson in memory.found.lessons]
    harvested = Harvested(at=store.now(), lessons=taken, talk=len(memory.talk), stored=stored, tokens=tokens)
    store.lessons.commit_harvest(ref, harvested)


def _filed(lesson: Lesson, user: str, opened: SessionOpened) -> Lesson:
    """Return a lesson with its origin. The same lesson in the same project gets the same id, so it is stored once."""
    folder = folder_of(opened)
    name = hashlib.sha256(f"{user} {folder.repository} {lesson.id}".encode()).hexdigest()[:LESSON_ID_CHARS]
    origin = {"owner": user, "project": folder.name, "repository": folder.repository, "session": opened.session}
    return lesson.model_copy(update={"id": name, **origin})


def _summarise(
    store: Store, settings: JudgeSettings, user: str, lessons: list[Lesson], talk: list[str]
) -> tuple[list[Lesson], int]:
    """Return the lessons as a chat judge has summarised them, or else as they are, and the tokens used."""
    judge = configured_judge(settings)
    if not judge or not judge.chats:
        return lessons, 0
    if not lessons and not talk:
        return lessons, 0

    allowance = store.spending.allowance(user, settings, judge.fingerprint)
    try:
        summary, tokens = compose(judge, allowance, INSTRUCTIONS, material(lessons, talk), Summary)
    except BusyError:
        log.warning("storing lessons without a summary: the judge is busy")
        return lessons, 0
    except JudgeError as error:
        log.warning("storing lessons without a summary: %s", error.cause)
        return lessons, 0
    return summarised(lessons, talk, summary, store.now()), tokens
