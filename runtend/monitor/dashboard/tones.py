"""The colour of each state, as a class of the style sheet. Only what is seen to be working well is green."""

from runtend.detect.jobs.health import BAD_ENDS
from runtend.protocol.session_card import SessionCondition
from runtend.protocol.status import Health, SessionSummary, TeamWatch, WatchSummary

PLAIN = ""
_OF_A_JOB: dict[Health, str] = {"ok": "good", "trouble": "bad", "ended": PLAIN}
_OF_A_SESSION: dict[SessionCondition, str] = {
    "working": "good",
    "blocked": "solid warn",
    "stuck": "bad",
    "silent": "warn",
    "finished": "accent",
    "lost_contact": "warn",
}


def tone(listed: SessionSummary | WatchSummary | TeamWatch) -> str:
    if isinstance(listed, SessionSummary):
        return _of_session(listed)
    if listed.outcome in BAD_ENDS:
        return "bad"
    return _OF_A_JOB.get(listed.health, "warn")


def _of_session(session: SessionSummary) -> str:
    if session.needs == "failed":
        return "solid bad"
    was_working = session.activity and session.activity.state == "working"
    if session.state == "lost_contact" and not was_working:
        return PLAIN  # Its person has most likely just closed it.
    return _OF_A_SESSION.get(session.state, PLAIN)
