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
    """Whoever sets the variable wants nothing sent, so any value counts that does not plainly say no."""
    return is_switched_on("RUNTEND_DISABLE", environ)


def reason_not_to_watch(folder: Path, settings: LinkSettings) -> str | None:
    if is_disabled():
        return "RUNTEND_DISABLE is set"
    if is_under(folder, settings.exclude):
        return "this folder is in link.exclude"
    return None


def touches_excluded(arguments: object, folder: str, settings: LinkSettings) -> bool:
    """Whether a tool call works in, or names a file in, an excluded folder."""
    if settings.exclude and isinstance(arguments, dict):
        given = arguments
    else:
        given = {}
    places = (given[name] for name in _PLACES if isinstance(given.get(name), str) and "\0" not in given[name])
    return any(is_under(Path(folder, place), settings.exclude) for place in places)


def person_may_read(path: Path, settings: LinkSettings) -> bool:
    return not is_under(path, settings.exclude)


def agent_may_read(path: Path, folder: str, settings: LinkSettings) -> bool:
    """The link runs outside the agent's sandbox, so it must not read for the agent what the agent could not."""
    roots = [Path(root) for root in (folder, *_temp_folders()) if root]
    return is_under(path, [*roots, *settings.readable_roots]) and person_may_read(path, settings)


def _temp_folders() -> list[str]:
    """macOS has two: each user's `$TMPDIR` under /var/folders, and /tmp, which is a link to /private/tmp."""
    return [tempfile.gettempdir(), *([MACOS_TMP] if sys.platform == "darwin" else [])]


def is_under(path: Path, roots: Iterable[Path]) -> bool:
    real = Path(os.path.realpath(path))
    for root in (Path(os.path.realpath(root.expanduser())) for root in roots):
        if real.is_relative_to(root) or _is_spelt_otherwise(real, root):
            return True
    return False


def _is_spelt_otherwise(path: Path, root: Path) -> bool:
    """A Mac's disk takes a name in any case and either Unicode form, and `realpath` leaves it as it was typed."""
    start = Path(*path.parts[: len(root.parts)])
    with suppress(OSError):
        return len({normalize("NFC", str(each)).casefold() for each in (start, root)}) == 1 and start.samefile(root)
    return False
