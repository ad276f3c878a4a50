"""Edits that get nowhere."""

from runtend.core.sessions.findings import Finding, show, strength
from runtend.core.sessions.steps import Step
from runtend.core.settings import RepeatSettings

FEW_FILES = 4
CHECKS_WITHIN = 40
REVERTS_WITHIN = 30


def same_check(steps: list[Step], settings: RepeatSettings) -> Finding | None:
    """A check that does not pass gives the same output after edit upon edit."""
    check = next((step for step in reversed(steps[-3:]) if step.runs), None)
    if not check or check.passed:
        return None
    found, edited = [check], False
    for step in reversed(steps[: steps.index(check)][-CHECKS_WITHIN:]):
        if step.call == check.call and step.passed:
            break
        # Other outputs in between are no advance if the check keeps coming back to this one.
        same = step.result == check.result if check.obstacle else step.verbatim == check.verbatim
        if step.call == check.call and same and edited:
            found, edited = [step, *found], False
        edited |= step.changed_files
    if len(found) < settings.times - 1:
        return None
    # Nothing says that this output is wrong. With edits all over the place, it is a smoke test and not a chase.
    if not check.obstacle and len({step.path for step in steps[steps.index(found[0]) :] if step.edits}) > FEW_FILES:
        return None
    summary = f"one check has given the same output {len(found)} times, with edits in between"
    firmness = strength(
        len(found), settings.times, certain=False, patience=0 if check.failed else 1 if check.obstacle else 3
    )
    return Finding("same_check", firmness, summary, show(steps[steps.index(found[-2]) :]))


def edit_revert(steps: list[Step], settings: RepeatSettings) -> Finding | None:
    """A file keeps going back to what it was."""
    versions: set[tuple[str, int]] = set()
    current: dict[str, int] = {}
    reverts: list[Step] = []
    failing = False  # Otherwise it is tidying up, or trying both ways on purpose.
    for step in steps[-REVERTS_WITHIN:]:
        if step.path and step.changed_files:
            known = step.new not in (0, current.get(step.path)) and (step.path, step.new) in versions
            if failing and (step.undoes or known):
                reverts, failing = [*reverts, step], False
            versions |= {(step.path, step.old), (step.path, step.new)}
            current[step.path] = step.new
        if step.runs:
            failing = bool(step.obstacle)
    found = [step for step in reverts if step.path == reverts[-1].path]
    if len(found) < settings.times - 1 or found[-1].number < steps[-4:][0].number:
        return None
    summary = f"one file has been put back to an earlier state {len(found)} times"
    return Finding("edit_revert", strength(len(found), settings.times, certain=False, patience=0), summary, show(found))
