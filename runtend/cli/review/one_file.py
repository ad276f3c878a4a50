"""Reviews one transcript. This runs in a process of its own, and returns only what the sum needs."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from runtend.cli.review.errors.sightings import Sighting, sightings_in
from runtend.cli.review.past import PastSession
from runtend.cli.review.reading import calls_in, read_past_transcript, waits_in
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.topics import TOPICS
from runtend.hosts.transcripts.timeline import Span
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

_WORKTREE = re.compile(r"(?:/\.\w+/|/?\.|/)worktrees/.*")  # `shop/.worktrees/fix` is a part of `shop`.


@dataclass
class ReviewedFile:
    file: str
    host: str
    project: str
    session: str
    parent: str
    problem: str | None
    row_names: dict[int, str]
    spans: list[Span]
    tokens: Counter[int] = field(default_factory=Counter)  # By line.
    stretches: list[Stretch] = field(default_factory=list)
    errors: list[Sighting] = field(default_factory=list)


def review_file(path: Path, settings: Settings, redactor: Redactor) -> ReviewedFile:
    transcript = read_past_transcript(path, redactor)
    timeline = transcript.timeline
    reviewed = ReviewedFile(
        file=str(path),
        host=transcript.host,
        project=_project_in(timeline.folder),
        session=timeline.session,
        parent=timeline.parent,
        problem=transcript.problem,
        row_names=timeline.row_names,
        spans=timeline.spans,
    )
    for event, line in transcript.events:
        reviewed.tokens[line] += event.tokens

    waits = waits_in(transcript, redactor)
    past = PastSession(
        transcript.events, list(calls_in(transcript, waits)), waits, bool(timeline.parent), settings, redactor
    )
    for topic in TOPICS:
        for stretch in topic.find(past):
            placed = replace(stretch, file=str(path), project=reviewed.project, host=reviewed.host, topic=topic.name)
            reviewed.stretches.append(placed)
    reviewed.errors = list(sightings_in(past))
    _forget_unused_rows(reviewed)
    return reviewed


def _forget_unused_rows(reviewed: ReviewedFile) -> None:
    """Most rows are only bookkeeping, and every file's result is held at once."""
    used = {*reviewed.tokens, *(span.line for span in reviewed.spans), *(found.event for found in reviewed.stretches)}
    reviewed.row_names = {line: name for line, name in reviewed.row_names.items() if line in used}


def _project_in(folder: str) -> str:
    root = _WORKTREE.sub("", folder.replace("\\", "/"))
    return root.rstrip("/").rpartition("/")[2]
