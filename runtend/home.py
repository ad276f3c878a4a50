"""Where settings, data and spools live."""

import os
import socket
import threading
from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        root = os.environ.get("RUNTEND_HOME") or platformdirs.user_data_dir("runtend", appauthor=False)
        return cls(Path(root).expanduser().absolute())

    @property
    def settings_file(self) -> Path:
        return self.root / "runtend.toml"

    @property
    def machine(self) -> Path:
        """Ports, locks and data belong to one machine, even when several share the home over NFS."""
        return self.root / "machines" / socket.gethostname()

    @property
    def read_only(self) -> bool:
        return self.machine.exists() and not os.access(self.machine, os.W_OK)

    def folder(self, name: str) -> Path:
        """A folder of this machine's that only the user can read, created if need be."""
        self.machine.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.machine / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
