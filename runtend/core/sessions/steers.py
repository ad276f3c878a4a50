"""A steer's words: the pattern, the evidence, and a way to think about it. The fix is the agent's to find."""

from runtend.core.messages import Message, render
from runtend.core.sessions.findings import Finding
from runtend.core.sessions.state import Session

ADVICE = {
    "failure_streak": "Another try is unlikely to differ. Find out why it fails, or take another route.",
    "same_obstacle": "Rewording has not moved it. Look into the obstacle itself, or take another route.",
    "cycle": "Another lap will show nothing new. Work out what these results rule out, and try something else.",
    "same_check": "The edits may not reach what the check runs. Confirm the cause before the next one.",
    "edit_revert": "None of these versions has worked. Question the assumption that they share.",
    "nothing_new": "Sum up what is known and what is not, and choose a step that would tell you something new.",
    "stalled_list": "Update the list truthfully: mark what is done, drop what no longer applies, name what blocks you.",
    "dead_job": "Waiting will not change that. Look at what happened, and decide what to do about the job.",
}
FOOTER = "memory_search may know a fix. If you are blocked, tell your user. If this is deliberate, carry on."


def write_steer(session: Session, finding: Finding, reason: str = "") -> Message:
    message_id = session.new_message_id()
    evidence = [*finding.evidence, *([f"judge's reason: {reason}"] if reason else [])]
    context = [f"Pattern: {finding.kind}. {ADVICE[finding.kind]}"]
    return Message(
        id=message_id,
        kind="steer",
        session=session.id,
        cause=finding.kind,
        summary=finding.summary,
        evidence=evidence,
        text=render("steer", message_id, finding.summary, context, evidence, FOOTER),
    )
