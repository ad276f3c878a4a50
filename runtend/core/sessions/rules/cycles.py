"""Going round in circles."""

from runtend.core.sessions.findings import Finding, show, strength
from runtend.core.sessions.steps import Step
from runtend.core.settings import RepeatSettings

LONGEST_CYCLE = 15
FEWEST_CALLS = 4
SAME_ENDINGS = 6


def cycle(steps: list[Step], settings: RepeatSettings) -> Finding | None:
    marks = [(step.call, step.result) for step in reversed(steps)]
    for length in range(1, LONGEST_CYCLE + 1):
        span = length
        while span < len(marks) and marks[span] == marks[span - length]:
            span += 1
        if (times := span // length) >= settings.times and span >= FEWEST_CALLS:
            lap = steps[-length:]
            if not any(step.obstacle for step in lap) and len({step.wording for step in steps[-span:]}) == span:
                return None  # It is working through a list of ids.
            what = f"the same {length} calls have" if length > 1 else "the same call has"
            sure = span >= 12 or any(step.failed for step in lap)
            firmness = strength(span, max(FEWEST_CALLS, length * settings.times), certain=sure)
            return Finding("cycle", firmness, f"{what} been made {times} times, with the same results", show(lap))
    return None


def nothing_new(steps: list[Step], settings: RepeatSettings) -> Finding | None:
    return _repeats(steps, settings.times) or _same_ending(steps)


def _repeats(steps: list[Step], needed: int) -> Finding | None:
    """Most of a long stretch has been done before, in whatever order, with the same outcome."""
    known: set[tuple[int, int]] = set()
    stretch = needed * 2
    repeats = []
    for index, step in enumerate(steps):
        mark = step.call if step.obstacle else step.wording, step.result
        # Running a passing check again after a change is how work gets verified.
        if mark in known and index >= len(steps) - stretch and not (step.runs and step.passed):
            repeats.append(step)
        known.add(mark)
    if len(repeats) < needed - 2 or repeats[-1].number < steps[-3].number:
        return None
    summary = f"{len(repeats)} of the last {min(stretch, len(steps))} calls repeat earlier ones, with the same results"
    return Finding("nothing_new", strength(len(repeats), needed, certain=False, patience=0), summary, show(repeats))


def _same_ending(steps: list[Step]) -> Finding | None:
    """Whatever is tried, the answer is the same: a usage text, or the screen of a pager."""
    recent = steps[-SAME_ENDINGS - 2 :]
    if not recent or not (last := recent[-1]).runs or not last.ending:
        return None
    found = [step for step in recent if step.runs and step.ending == last.ending]
    if len(found) < SAME_ENDINGS - 2:
        return None
    summary = f"{len(found)} of the last {len(recent)} calls ended with the same output"
    return Finding("nothing_new", strength(len(found), SAME_ENDINGS, certain=False, patience=0), summary, show(found))
