"""What the judge is shown of a session."""

from runtend.core.judging import MAX_EVIDENCE_CHARS
from runtend.core.sessions.state import Session
from runtend.core.text import brief

SHOWN_STEPS = 24


def evidence(session: Session, limit: int = MAX_EVIDENCE_CHARS) -> str:
    head = ["The user's request:", f"| {brief(session.request, limit // 4) or 'not known'}"]
    if session.suspicion:
        head.append(f"Rule finding (suspect): {session.suspicion.summary}")
    if items := session.todos.open_items[:5]:
        head += ["Open TODO items:", *(f"| {item}" for item in items)]
    head.append("Recent calls, oldest first, each with its error or last line:")
    rows = [f"| {'FAILED ' * step.failed}{step.describe()}" for step in session.steps[-SHOWN_STEPS:]]
    while rows and len("\n".join([*head, *rows])) > limit:
        del rows[0]
    return "\n".join([*head, *rows])[:limit]
