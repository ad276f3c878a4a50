"""The latest line of a monitor that is asked in the background, kept in the home between calls."""

import os
import time
import zlib
from contextlib import suppress

from runtend.cli.status.line.address import Address
from runtend.system.quick_home import home_path

FOLDER = "status-line"
ASK_EVERY_S = 5
USELESS_AFTER_S = 600


class LineNote:
    def __init__(self, address: Address) -> None:
        self._folder = os.path.join(home_path(), FOLDER)
        checksum = zlib.crc32(os.fsencode(f"{address.url} {address.token}"))
        self._path = os.path.join(self._folder, f"{checksum:08x}")

    def read(self) -> tuple[str, float]:
        """Return the words and their age in seconds. The words are empty if there are no recent ones."""
        try:
            with open(self._path, encoding="utf-8", errors="replace") as file:
                words = file.read()
            age_s = _age_s(self._path)
        except FileNotFoundError:
            return "", 0
        if age_s > USELESS_AFTER_S:
            return "", 0
        return words, age_s

    def write(self, words: str) -> None:
        draft = f"{self._path}.{os.getpid()}"
        self._create(draft, words)
        os.replace(draft, self._path)

    def delete(self) -> None:
        with suppress(OSError):  # As a rule there is none.
            os.unlink(self._path)

    def take_turn_to_ask(self) -> bool:
        """Return whether to ask now. However many prompts show the line, it is asked for only every few seconds."""
        asked = f"{self._path}.asked"
        if os.path.exists(asked) and _age_s(asked) < ASK_EVERY_S:
            return False
        self._create(asked, "")
        return True

    def _create(self, path: str, text: str) -> None:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)  # It names a project.
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)


def _age_s(path: str) -> float:
    return abs(time.time() - os.stat(path).st_mtime)  # The clock may have been set back.
