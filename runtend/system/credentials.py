"""Making and reading the secrets that the monitor's own parts know each other by."""

import secrets
from pathlib import Path

from runtend.errors import SettingsError


def new_token() -> str:
    return f"rt_{secrets.token_urlsafe(32)}"  # The link's redaction knows this shape.


def read_secret(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
