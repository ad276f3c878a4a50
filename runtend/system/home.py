"""Where settings, data and spools live."""

import json
import os
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from runtend.errors import RuntendError
from runtend.system.machine import OWNER_FILE, ThisMachine


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        try:
            root = os.environ.get("RUNTEND_HOME") or platformdirs.user_data_dir("runtend", appauthor=False)
            return cls(Path(root).expanduser().absolute())
        except RuntimeError:
            raise RuntendError("cannot tell which folder `~` means; set RUNTEND_HOME to a full path") from None

    @property
    def settings_file(self) -> Path:
        return self.root / "runtend.toml"

    @cached_property
    def machine(self) -> Path:
        """The folder of this machine's ports, locks and data. Several machines may share the home over NFS."""
        return self._this_machine.folder_in(self.root / "machines")

    @cached_property
    def _this_machine(self) -> ThisMachine:
        return ThisMachine.seen_from(self.root)

    @property
    def read_only(self) -> bool:
        return self.machine.exists() and not os.access(self.machine, os.W_OK)

    def folder(self, name: str) -> Path:
        """Return a folder of this machine's that only the user can read, created if need be."""
        self.machine.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(OSError):  # A sandbox may forbid it, and then a later process does it.
            owner = self.machine / OWNER_FILE
            if not owner.exists():
                write_private(owner, json.dumps(asdict(self._this_machine.identity)))
        path = self.machine / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
