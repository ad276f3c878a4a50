"""The words of a steer, and of what a session's parent and its person hear. The fix is the agent's to find."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runtend.detect.findings import Finding
from runtend.detect.sessions.cost import of_loop, since_spoken_to
from runtend.detect.sessions.state import Session
from runtend.protocol.events import SessionOpened
from runtend.protocol.feedback import REASON
from runtend.protocol.messages import OVER_BUDGET, STEERS_IGNORED, Kind, Message, render
from runtend.protocol.settings import SupervisorSettings

FOOTER = "memory_search may know a fix. If you are blocked, tell your user. If this is deliberate, carry on."
FOR_ITS_USER = "This is for your user, who has been told too."
FOR_ITS_PARENT = "Tell your user. observer_status lists your children."


class News(NamedTuple):
    cause: str
    summary: str
    evidence: list[str]


def write_steer(session: Session, finding: Finding, reason: str = "") -> Message:
    evidence = list(finding.evidence)
    if reason:
        evidence.append(f"{REASON} {reason}")

    loop = of_loop(session, finding.evidence)
    if loop:
        cost = f"It has taken {loop} so far."
    else:
        cost = f"{since_spoken_to(session)} have gone since your user spoke."
    context = [f"Pattern: {finding.kind}. {session.rules[finding.kind].ADVICE}", cost]
    return _message(session, "steer", finding.kind, finding.summary, FOOTER, context=context, evidence=evidence)


def write_over_budget(session: Session, limit: str) -> tuple[Message, Message]:
    """Return a steer for the agent, and a notice for its user."""
    spent = f"{since_spoken_to(session)} since its user last spoke, past the limit of {limit}"
    advice = "Come to a safe stop, sum up what is done and what is left, and ask your user whether to go on."
    steer = _message(session, "steer", "budget", f"this session has used {spent}", advice)
    notice = _message(session, "notice", OVER_BUDGET, f"the agent has used {spent}", FOR_ITS_USER)
    return steer, notice


def write_ignored(session: Session) -> Message:
    summary = f"the agent is still stuck after all its steers, {since_spoken_to(session)} after its user last spoke"
    return _message(session, "notice", STEERS_IGNORED, summary, FOR_ITS_USER, evidence=_steers(session))


def tell_parent(session: Session, opened: SessionOpened, settings: SupervisorSettings) -> Iterator[Message]:
    """Yield a notice for the session's parent, of each thing that it has not been told yet."""
    for cause, summary, evidence in _news_for_parent(session, opened, settings):
        if cause not in session.told_parent:
            session.told_parent.append(cause)
            yield _message(session, "notice", cause, summary, FOR_ITS_PARENT, evidence=evidence, to=opened.parent)


def _news_for_parent(session: Session, opened: SessionOpened, settings: SupervisorSettings) -> Iterator[News]:
    if opened.subagent:  # Its host tells the parent when it has finished.
        if session.has_ignored_its_steers(settings) and not session.ended:
            yield News("subagent_stuck", f"your subagent {session.id} goes on in a loop", _steers(session))
        return

    child = f"your child session {session.id}"
    if session.todos.done:
        yield News("child_finished", f"{child} has finished its TODO list", _todos(session))
    if session.steers and len(session.steers) >= settings.max_steers:
        yield News("child_out_of_steers", f"{child} has had its last steer", _steers(session))


def _steers(session: Session) -> list[str]:
    return [steer.summary for steer in session.steers]


def _todos(session: Session) -> list[str]:
    return [text for _, text in session.todos.items]


def _message(
    session: Session,
    kind: Kind,
    cause: str,
    summary: str,
    footer: str,
    *,
    context: Sequence[str] = (),
    evidence: Sequence[str] = (),
    to: str | None = None,
) -> Message:
    name = session.new_message_id()
    text = render(kind, name, summary, context, evidence, footer)
    return Message(
        id=name, kind=kind, session=to or session.id, cause=cause, summary=summary, evidence=list(evidence), text=text
    )
