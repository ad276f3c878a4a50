"""Rating messages, and forgetting what earlier runs have taught."""

from typing import Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from runtend.detect.jobs.history.baselines import job_key
from runtend.monitor.api.context import Monitor, Owner, TheMonitor
from runtend.monitor.store.keys import SUPERVISED
from runtend.protocol.events import Id
from runtend.protocol.feedback import Rated, Rating, shapes_of
from runtend.protocol.messages import Message

router = APIRouter(prefix="/v1", tags=["feedback"])


class Feedback(BaseModel):
    rating: Literal["useful", "wrong"]
    agent: Id | None = Field(default=None, description="The session that says so, if it is not a person")


@router.get("/messages/{message}")
def get_message(message: str, owner: Owner, monitor: TheMonitor) -> Message:
    if not (found := monitor.store.records.message(owner, message)):
        raise HTTPException(404, "you have no message with this id; it is in the message's first line")
    return found


@router.get("/feedback")
def list_feedback(owner: Owner, monitor: TheMonitor) -> list[Rating]:
    return monitor.store.ratings.all(owner)


@router.put("/feedback/{message}")
def rate(message: str, feedback: Feedback, owner: Owner, monitor: TheMonitor) -> Rating:
    """A wrong one closes its incident, and that cause with that evidence is not raised for that job again."""
    store = monitor.store
    said = get_message(message, owner, monitor)
    if said.kind not in ("reminder", "steer"):
        raise HTTPException(422, f"only a reminder or a steer can be rated, and this is a {said.kind}")
    earlier = store.ratings.get(owner, message)
    if feedback.agent and (feedback.agent != said.session or (earlier and earlier.by == "person")):
        raise HTTPException(403, "an agent can rate only its own messages, and none that its user has rated")
    if said.watch:
        watch = store.records.watch(owner, said.watch)
    else:
        watch = None
    rating = Rating(
        message=message,
        rating=feedback.rating,
        by="agent" if feedback.agent else "person",
        at=store.now(),
        cause=said.cause,
        summary=said.summary,
        watch=said.watch,
        session=said.session,
        job=job_key(watch.spec) if watch else "",
        shapes=shapes_of(said.evidence),
    )
    store.ratings.set(owner, message, rating)
    _tell(monitor, owner, rating, Rated(message=message, wrong=rating.wrong))
    return rating


@router.delete("/feedback/{message}")
def undo(message: str, owner: Owner, monitor: TheMonitor) -> Rating:
    if not (rating := monitor.store.ratings.get(owner, message)):
        raise HTTPException(404, "you have not rated a message with this id")
    monitor.store.ratings.set(owner, message, None)
    _tell(monitor, owner, rating, Rated(message=message, wrong=None))
    return rating


@router.delete("/baselines")
def forget_baselines(owner: Owner, monitor: TheMonitor) -> dict[str, int]:
    return {"baselines": monitor.store.baselines.forget(owner)}


def _tell(monitor: Monitor, owner: str, rating: Rating, event: Rated) -> None:
    """Each run of the job that is under way. A later one reads the ratings as it begins."""
    if rating.watch:
        runs = [record.spec for record in monitor.store.records.watches(owner, finished=1)]
    else:
        runs = []
    streams = [spec.watch for spec in runs if job_key(spec) == rating.job]
    for stream in streams if rating.watch else [SUPERVISED + rating.session]:
        monitor.store.streams.ask(owner, stream, event)
