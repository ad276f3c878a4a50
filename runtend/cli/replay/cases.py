"""Exports a rated message as a labelled case, from the little that the monitor keeps.

docs/evaluation.md has the format.
"""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtend.protocol.client import MonitorApi
from runtend.protocol.feedback import REASON, Rating
from runtend.protocol.messages import Message
from runtend.protocol.status import SessionStatus, WatchStatus
from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from runtend.text.secrets import Redactor

_HOME = re.compile(r"(?i)([/\\](?:home|Users)[/\\])[^/\\\s]+")

Mask = Callable[[str], str]


@dataclass(frozen=True)
class _ExportedCase:
    file_name: str
    lines: list[str]
    label: dict[str, Any]


def export_case(rating: Rating, client: MonitorApi, folder: Path) -> Path:
    """Write the case into a folder of its own under `folder`, and return that."""
    redactor = Redactor(load_settings(Home.from_environment()).redact.patterns, os.environ)

    def mask(text: str) -> str:
        # The link has masked it once, but the person may have added patterns since.
        return _HOME.sub(r"\1user", redactor.text(text))

    if rating.watch:
        case = _job_case(rating, client.message(rating.message), client.watch(rating.watch), mask)
    else:
        case = _session_case(rating, client.session(rating.session), mask)
    label = case.label | {"kind": rating.cause, "labelled_by": rating.by}

    case_folder = folder.expanduser() / rating.message
    case_folder.mkdir(parents=True, exist_ok=True)
    (case_folder / case.file_name).write_bytes(_as_file(case.lines))
    (case_folder / "case.json").write_text(json.dumps(label, indent=2))
    return case_folder


def _job_case(rating: Rating, message: Message, watch: WatchStatus, mask: Mask) -> _ExportedCase:
    evidence = [line for line in message.evidence if not line.startswith(REASON)]
    before_tail = [line for line in evidence if line not in watch.tail]
    lines = [mask(line) for line in [*before_tail, *watch.tail]]

    label: dict[str, Any] = {"label": "healthy", "purpose": mask(watch.purpose), "command": mask(watch.command)}
    if rating.rating == "useful":
        if evidence:
            onset_line = lines.index(mask(evidence[0]))
        else:
            onset_line = len(lines)
        onset = len(_as_file(lines[:onset_line]))
        label |= {"label": "unhealthy", "onset_byte": onset, "first_symptom_byte": onset}
    return _ExportedCase("output.log", lines, label)


def _session_case(rating: Rating, session: SessionStatus, mask: Mask) -> _ExportedCase:
    events = []
    if session.supervision:
        events = [_tool_result(mask(step.text), ok=not step.failed) for step in session.supervision.steps]

    label: dict[str, Any]
    if rating.rating == "useful":
        label = {"label": "stuck", "onset_event": 0, "end_event": len(events)}
    else:
        label = {"label": "healthy"}
    return _ExportedCase("events.jsonl", events, label | {"agent": session.host})


def _tool_result(step: str, *, ok: bool) -> str:
    """Turn a step back into an event. The monitor keeps it only as the text `TOOL: CALL -> OUTPUT`."""
    tool, _, rest = step.partition(": ")
    call, _, output = rest.partition(" -> ")
    return json.dumps({"type": "tool_result", "tool": tool, "input": {"command": call}, "ok": ok, "output": output})


def _as_file(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
