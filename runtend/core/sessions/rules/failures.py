"""Failing again and again."""

from runtend.core.sessions.findings import Finding, show, strength
from runtend.core.sessions.steps import Step
from runtend.core.settings import FailureStreakSettings, RepeatSettings

LOOK_BACK = 2  # An obstacle recurs if it stops one call in this many.


def streak(steps: list[Step], *, same_obstacle: bool = True) -> list[Step]:
    """The latest failures running of the last tool that failed. Looking around with other tools does not end it."""
    found: list[Step] = []
    last = next((step for step in reversed(steps[-4:]) if step.obstacle), None)
    for step in reversed(steps if last else []):
        assert last
        if step.tool != last.tool:
            if same_obstacle and step.changed_files:
                break
        elif _alike(step, last) if same_obstacle else step.failed:
            found.insert(0, step)
        else:
            break
    return found


def _alike(step: Step, last: Step) -> bool:
    """When a call both edits and checks, any change in its output is progress."""
    return step.obstacle == last.obstacle and (step.result == last.result or not (last.edits and last.runs))


def failure_streak(steps: list[Step], settings: FailureStreakSettings) -> Finding | None:
    found = streak(steps, same_obstacle=settings.same_obstacle)
    # If all were made at once, the model has not seen any of them fail yet.
    if len(found) < settings.times or (settings.same_obstacle and found[0].batch == found[-1].batch):
        return None
    alike = " on the same obstacle" if settings.same_obstacle else ""
    summary = f"{found[-1].tool} has failed {len(found)} times running{alike}"
    by_design = settings.same_obstacle and found[-1].report
    sure = all(step.failed for step in found) and not by_design
    firmness = strength(len(found), settings.times, certain=sure, patience=3 if by_design else 1)
    return Finding("failure_streak", firmness, summary, show(found))


def same_obstacle(steps: list[Step], settings: RepeatSettings) -> Finding | None:
    """With other calls in between, and whatever the wording."""
    recent = steps[-LOOK_BACK * settings.times :]
    if not (last := next((step for step in reversed(recent[-2:]) if step.obstacle), None)):
        return None
    # Between edits and a check, an error that changes in any detail is progress.
    exactly = last.runs and any(step.changed_files for step in recent) and not last.from_tool
    found = [step for step in recent if (_alike(step, last) if exactly else step.family == last.family)]
    attempts = len({step.batch for step in found})
    if attempts < settings.times - 1:
        return None
    summary = f"{len(found)} of the last {len(recent)} calls hit the same obstacle"
    return Finding("same_obstacle", strength(attempts, settings.times, certain=False, patience=0), summary, show(found))
