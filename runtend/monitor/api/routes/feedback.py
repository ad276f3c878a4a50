"""Rating messages, and forgetting what earlier runs have taught."""

from typing import Literal

from fastapi import APIRouter, HTTPException

from runtend.detect.jobs.history.baselines import job_key
from runtend.monitor.api.bodies import FeedbackBody
from runtend.monitor.api.context import Monitor, Owner, TheMonitor
from runtend.monitor.store.watches.ratings import RATED_KINDS
from runtend.protocol.feedback import Rated, Rating, shapes_of
from runtend.protocol.messages import Message

router = APIRouter(prefix="/v1", tags=["feedback"])


@router.get("/messages/{message}")
def get_message(message: str, owner: Owner, monitor: TheMonitor) -> Message:
    found = monitor.store.records.message(owner, message)
    if not found:
        raise HTTPException(404, "you have no message with this id; it is in the message's first line")
    return found


@router.get("/feedback")
def list_feedback(owner: Owner, monitor: TheMonitor) -> list[Rating]:
    return monitor.store.ratings.all(owner)


@router.put("/feedback/{message}")
def rate(message: str, feedback: FeedbackBody, owner: Owner, monitor: TheMonitor) -> Rating:
    """Rate a message.

    A wrong one closes its incident, and its cause and evidence are not raised for that job again.
    """
    store = monitor.store
    said = get_message(message, owner, monitor)
    if said.kind not in RATED_KINDS:
        raise HTTPException(422, f"only a reminder or a steer can be rated, and this is a {said.kind}")

    earlier = store.ratings.get(owner, message)
    by: Literal["agent", "person"] = "person"
    if feedback.agent:
        by = "agent"
        was_rated_by_a_person = earlier is not None and earlier.by == "person"
        if feedback.agent != said.session or was_rated_by_a_person:
            raise HTTPException(403, "an agent can rate only its own messages, and none that its user has rated")

    rating = Rating(
        message=message,
        rating=feedback.rating,
        by=by,
        at=store.now(),
        cause=said.cause,
        summary=said.summary,
        watch=said.watch,
        session=said.session,
        job=_job_of(said, owner, monitor),
        shapes=shapes_of(said.evidence),
    )
    store.ratings.set(owner, message, rating)
    _tell(monitor, owner, rating, Rated(message=message, wrong=rating.wrong))
    return rating


@router.delete("/feedback/{message}")
def undo(message: str, owner: Owner, monitor: TheMonitor) -> Rating:
    rating = monitor.store.ratings.get(owner, message)
    if not rating:
        raise HTTPException(404, "you have not rated a message with this id")
    monitor.store.ratings.set(owner, message, None)
    _tell(monitor, owner, rating, Rated(message=message, wrong=None))
    return rating


@router.delete("/baselines")
def forget_baselines(owner: Owner, monitor: TheMonitor) -> dict[str, int]:
    return {"baselines": monitor.store.baselines.forget(owner)}


def _job_of(message: Message, owner: str, monitor: Monitor) -> str:
    """Return the key of the job that a message is about, or an empty string if there is none."""
    if not message.watch:
        return ""
    watch = monitor.store.records.watch(owner, message.watch)
    if not watch:
        return ""
    return job_key(watch.spec)


def _tell(monitor: Monitor, owner: str, rating: Rating, event: Rated) -> None:
    """Tell the steered session, or each run of the job that is under way. A later run reads ratings as it begins."""
    store = monitor.store
    if not rating.watch:
        store.streams.tell_session(owner, rating.session, event)
        return
    for record in store.records.watches(owner, finished=1):  # With 0, it would list every finished watch.
        if job_key(record.spec) == rating.job:
            store.streams.tell_watch(owner, record.spec.watch, event)
