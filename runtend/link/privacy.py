"""What the user has said must stay on this machine."""

import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from runtend.protocol.settings import LinkSettings
from runtend.system.switches import is_switched_on

MACOS_TMP = "/tmp"
_PLACES = ("workdir", "cwd", "file_path", "path", "notebook_path")


def is_disabled(environ: Mapping[str, str] = os.environ) -> bool:
    """Return whether RUNTEND_DISABLE asks that nothing be sent."""
    return is_switched_on("RUNTEND_DISABLE", environ)


def reason_not_to_watch(folder: Path, settings: LinkSettings) -> str | None:
    if is_disabled():
        return "RUNTEND_DISABLE is set"
    if is_under(folder, settings.exclude):
        return "this folder is in link.exclude"
    return None


def touches_excluded(arguments: object, folder: str, settings: LinkSettings) -> bool:
    """Return whether a tool call works in, or names a file in, an excluded folder."""
    if not settings.exclude or not isinstance(arguments, dict):
        return False
    return any(is_under(Path(folder, place), settings.exclude) for place in places_in(arguments))


def places_in(arguments: Mapping[str, object]) -> list[str]:
    """Return the folders and files that a tool call's arguments name."""
    named = [arguments.get(name) for name in _PLACES]
    return [place for place in named if isinstance(place, str) and "\0" not in place]


def person_may_read(path: Path, settings: LinkSettings) -> bool:
    return not is_under(path, settings.exclude)


def agent_may_read(path: Path, folder: str, settings: LinkSettings) -> bool:
    """Return whether the link may read a file for an agent. It runs outside the sandbox that binds the agent."""
    roots = [Path(root) for root in (folder, *_temp_folders()) if root]
    return is_under(path, [*roots, *settings.readable_roots]) and person_may_read(path, settings)


def _temp_folders() -> list[str]:
    """Return the temp folders. macOS has two: each user's `$TMPDIR`, and /tmp, which is a link to /private/tmp."""
    if sys.platform == "darwin":
        return [tempfile.gettempdir(), MACOS_TMP]
    return [tempfile.gettempdir()]


def is_under(path: Path, roots: Iterable[Path]) -> bool:
    real = Path(os.path.realpath(path))
    for root in roots:
        real_root = Path(os.path.realpath(root.expanduser()))
        if real.is_relative_to(real_root) or _is_spelt_otherwise(real, real_root):
            return True
    return False


def _is_spelt_otherwise(path: Path, root: Path) -> bool:
    """Return whether the path begins with the root in another case or Unicode form, as a Mac's disk allows."""
    start = Path(*path.parts[: len(root.parts)])
    with suppress(OSError):
        return _folded(start) == _folded(root) and start.samefile(root)
    return False


def _folded(path: Path) -> str:
    return normalize("NFC", str(path)).casefold()
