"""Finds the labelled cases under a folder, and checks their labels."""

import hashlib
import json
import lzma
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.evaluation.cases import Case, LogCase, RunCase, SessionCase

LOG = "output.log"
RECORDINGS = (LOG, "events.jsonl", "transcript.jsonl")
GROUPS = ("exhausted", "solved", "everyday")
SET_ASIDE_ONE_IN = 3


class CorpusError(Exception):
    pass


def find_cases(folder: Path, scratch: Path, shown_as: Path = Path()) -> Iterator[Case]:
    """Yield the cases under the folder, and then those in its archives, which are unpacked under `scratch`."""
    for path in sorted(folder.rglob("case.json")):
        place = shown_as / path.parent.relative_to(folder)
        if place.parent.name:
            collection = place.parent.as_posix()
        else:
            collection = folder.resolve().name

        try:
            yield _load(path, collection)
        except (CorpusError, OSError, ValueError) as error:
            raise CorpusError(f"{place / path.name}: {error}") from None

    for archive in sorted(folder.rglob("*.tar.xz")):
        name = archive.name.removesuffix(".tar.xz")
        place = shown_as / archive.relative_to(folder).with_name(name)
        yield from find_cases(_unpack(archive, name, scratch), scratch, place)


def _unpack(archive: Path, name: str, scratch: Path) -> Path:
    """Return the folder with the archive's contents, which is the one inside it if that has the archive's name."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
    except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
        raise CorpusError(f"{archive} cannot be unpacked: {error}") from None

    if list(folder.iterdir()) == [folder / name]:
        return folder / name
    return folder


def _load(path: Path, collection: str) -> Case:
    file = _recording_beside(path)
    label = json.loads(path.read_bytes())
    if not isinstance(label, dict):
        raise CorpusError("it is not a JSON object")

    form = _checked_form(file, label)
    return form(collection, f"{collection}/{path.parent.name}", file, label, _is_set_aside(label))


def _recording_beside(path: Path) -> Path:
    for name in RECORDINGS:
        if path.with_name(name).is_file():
            return path.with_name(name)
    raise CorpusError(f"none of {', '.join(RECORDINGS)} is beside it")


def _checked_form(file: Path, label: dict[str, Any]) -> type[Case]:
    """Return the case's form, once its label has proved to hold what that form needs."""
    if file.name == LOG:
        _require_choice(label, "label", ("healthy", "unhealthy"))
        if label["label"] == "unhealthy":
            _require_numbers(label, "onset_byte", "first_symptom_byte")
        return LogCase

    if "group" in label:
        _require_choice(label, "group", GROUPS)
        _require_numbers(label, "calls")
        return RunCase

    _require_choice(label, "label", ("healthy", "stuck"))
    if label["label"] == "stuck":
        _require_numbers(label, "onset_event", "end_event")
    return SessionCase


def _require_choice(label: dict[str, Any], field: str, choices: tuple[str, ...]) -> None:
    if label.get(field) not in choices:
        raise CorpusError(f"`{field}` must be one of {', '.join(choices)}")


def _require_numbers(label: dict[str, Any], *fields: str) -> None:
    for field in fields:
        if not isinstance(label.get(field), int):
            raise CorpusError(f"`{field}` must be a whole number")


def _is_set_aside(label: dict[str, Any]) -> bool:
    """Whole repositories are set aside, since the cases of one resemble each other."""
    source = label.get("source")
    if not isinstance(source, dict) or not source.get("repo"):
        return False
    digest = hashlib.sha256(str(source["repo"]).lower().encode()).hexdigest()
    return int(digest, 16) % SET_ASIDE_ONE_IN == 0
