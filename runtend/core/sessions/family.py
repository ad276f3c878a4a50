"""What a hatched session's parent hears of it."""

from collections.abc import Iterator

from runtend.core.messages import Message, render
from runtend.core.sessions.state import Session
from runtend.core.settings import SupervisorSettings


def tell_parent(session: Session, parent: str, settings: SupervisorSettings) -> Iterator[Message]:
    spent = bool(session.steers) and len(session.steers) >= settings.max_steers
    news = {
        "child_finished": session.todos.done and ("has finished its TODO list", [t for _, t in session.todos.items]),
        "child_out_of_steers": spent and ("has had its last steer", [steer.summary for steer in session.steers]),
    }
    for cause, told in news.items():
        if told and cause not in session.told_parent:
            session.told_parent.append(cause)
            name, summary, evidence = session.new_message_id(), f"your child session {session.id} {told[0]}", told[1]
            text = render("notice", name, summary, [], evidence, "Tell your user. observer_status lists your children.")
            yield Message(
                id=name, kind="notice", session=parent, cause=cause, summary=summary, evidence=evidence, text=text
            )
