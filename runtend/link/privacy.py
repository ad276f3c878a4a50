"""What the user has said must stay on this machine."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from runtend.core.settings import LinkSettings


def reason_not_to_watch(folder: Path, settings: LinkSettings) -> str | None:
    if os.environ.get("RUNTEND_DISABLE") == "1":
        return "RUNTEND_DISABLE is set"
    return "this folder is in link.exclude" if _under(folder, settings.exclude) else None


def person_may_read(path: Path, settings: LinkSettings) -> bool:
    return not _under(path, settings.exclude)


def agent_may_read(path: Path, folder: str, settings: LinkSettings) -> bool:
    """The link runs outside the agent's sandbox, so it must not read for the agent what the agent could not."""
    roots = [Path(root) for root in (folder, tempfile.gettempdir()) if root]
    return _under(path, [*roots, *settings.readable_roots]) and person_may_read(path, settings)


def _under(path: Path, roots: Iterable[Path]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(root.expanduser())) for root in roots)
