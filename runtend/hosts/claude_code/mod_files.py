"""The files through which a session talks to `mod.js`, which runs inside Claude Code and has no way to call us."""

import json
import logging
from pathlib import Path

from runtend.system.home import write_private

log = logging.getLogger(__name__)

MOD_FOLDER = "pending"


class ModFiles:
    def __init__(self, folder: Path, session: str) -> None:
        name = Path(session).name
        self._texts_file = folder / name
        self._taken_file = folder / f"{name}.taken"
        self._status_file = folder / f"{name}.status"
        self._pong_file = folder / f"{name}.pong"
        self._dropped_file = folder / f"{name}.dropped"
        self._texts: dict[str, str] = {}
        self._status: dict[str, object] = {}
        self.clear()  # A sidecar that was killed may have left them.

    def clear(self) -> None:
        self._texts = {}
        self._status = {}
        _remove(self._texts_file, self._taken_file, self._status_file, self._pong_file, self._dropped_file)

    def offer(self, texts: dict[str, str]) -> None:
        """Leave these messages, by id, for the mod to add to the model's next step."""
        if texts == self._texts:
            return
        self._texts = texts
        if texts:
            _write(self._texts_file, texts)
        else:
            _remove(self._texts_file, self._taken_file)

    def taken(self) -> list[str]:
        """Return the ids of the offered messages that the mod has given to the model."""
        if not self._texts:
            return []
        try:
            names = json.loads(self._taken_file.read_bytes())
        except (OSError, ValueError):  # The mod has taken none yet, or is writing the file.
            return []
        return [name for name in names if name in self._texts]

    def has_answered(self) -> bool:
        """Return whether the mod has answered a ping. An organisation can bar mods, and then it never does."""
        return self._pong_file.exists()

    def has_failed_to_wake(self) -> bool:
        """Return whether Claude Code has dropped a prompt of the mod's since this was last asked."""
        if not self._dropped_file.exists():
            return False
        _remove(self._dropped_file)
        return True

    def set_status(
        self,
        *,
        ping: bool,
        show: dict[str, str],
        urgent: list[str],
        is_waiting: bool,
        may_release: bool,
        halted_at: float | None,
    ) -> None:
        """Say what the mod is to show the person, which messages cannot wait, and whether to end the turn."""
        wanted = {
            "ping": ping,
            "show": show,
            "urgent": urgent,
            "isWaiting": is_waiting,
            "mayRelease": may_release,
            "halt": halted_at,
        }
        status: dict[str, object] = {name: value for name, value in wanted.items() if value}
        if status == self._status:
            return
        self._status = status
        if status:
            _write(self._status_file, status)
        else:
            _remove(self._status_file)


def _write(file: Path, content: object) -> None:
    try:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        write_private(file, json.dumps(content))
    except OSError:
        log.warning("a file for the mod cannot be written, as when the plugin has been removed", exc_info=True)


def _remove(*files: Path) -> None:
    for file in files:
        try:
            file.unlink(missing_ok=True)
        except OSError:
            log.warning("a file for the mod cannot be removed", exc_info=True)
