"""A rated message as a labelled case, from the little that the monitor keeps. docs/evaluation.md has the format."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from runtend.link.connection.client import Client
from runtend.protocol.feedback import REASON, Rating
from runtend.protocol.messages import Message
from runtend.protocol.status import SessionStatus, WatchStatus
from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from runtend.text.secrets import Redactor

_HOME = re.compile(r"(?i)([/\\](?:home|Users)[/\\])[^/\\\s]+")

Mask = Callable[[str], str]
Case = tuple[str, list[str], dict[str, Any]]  # A file's name, its lines, and its label.


def export_case(rating: Rating, client: Client, folder: Path) -> Path:
    redactor = Redactor(load_settings(Home.from_environment()).redact.patterns, os.environ)

    def mask(text: str) -> str:
        """The link has masked it once, but the person may have added patterns since."""
        return _HOME.sub(r"\1user", redactor.text(text))

    if rating.watch:
        message = Message.model_validate(client.call("GET", f"/v1/messages/{rating.message}"))
        watch = WatchStatus.model_validate(client.call("GET", f"/v1/watches/{rating.watch}"))
        name, lines, label = _of_job(rating, message, watch, mask)
    else:
        session = SessionStatus.model_validate(client.call("GET", f"/v1/sessions/{rating.session}"))
        name, lines, label = _of_session(rating, session, mask)
    (case := folder.expanduser() / rating.message).mkdir(parents=True, exist_ok=True)
    (case / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
    (case / "case.json").write_text(json.dumps(label | {"kind": rating.cause, "labelled_by": rating.by}, indent=2))
    return case


def _of_job(rating: Rating, message: Message, watch: WatchStatus, mask: Mask) -> Case:
    evidence = [line for line in message.evidence if not line.startswith(REASON)]
    lines = [mask(line) for line in (*(line for line in evidence if line not in watch.tail), *watch.tail)]
    label: dict[str, Any] = {"label": "healthy", "purpose": mask(watch.purpose), "command": mask(watch.command)}
    if rating.rating == "useful":
        if evidence:
            first = lines.index(mask(evidence[0]))
        else:
            first = len(lines)
        onset = sum(len(line.encode()) + 1 for line in lines[:first])
        label |= {"label": "unhealthy", "onset_byte": onset, "first_symptom_byte": onset}
    return "output.log", lines, label


def _of_session(rating: Rating, session: SessionStatus, mask: Mask) -> Case:
    events = []
    for step in session.supervision.steps if session.supervision else ():
        tool, _, rest = mask(step.text).partition(": ")
        call, _, said = rest.partition(" -> ")
        result = {"tool": tool, "input": {"command": call}, "ok": not step.failed, "output": said}
        events.append(json.dumps({"type": "tool_result", **result}))
    stuck = {"label": "stuck", "onset_event": 0, "end_event": len(events)}
    return (
        "events.jsonl",
        events,
        (stuck if rating.rating == "useful" else {"label": "healthy"}) | {"agent": session.host},
    )
