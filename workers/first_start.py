"""A deployment's secrets. They are generated once, so there is no default password."""

import os
import secrets
from pathlib import Path

from runtend.errors import SettingsError
from runtend.system.credentials import new_token, read_secret
from runtend.system.home import write_private


def secrets_folder() -> Path:
    if not (folder := os.environ.get("RUNTEND_SECRETS")):
        raise SettingsError("set RUNTEND_SECRETS to the folder that holds the deployment's secrets")
    return Path(folder)


def run() -> None:
    folder = secrets_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    fresh = {
        "admin-token": new_token(),
        "flower-password": secrets.token_hex(16),
        "redis-password": secrets.token_hex(24),
    }
    for name, value in fresh.items():
        if not (folder / name).exists():
            write_private(folder / name, f"{value}\n")
    write_private(folder / "redis-auth.conf", f"requirepass {read_secret(folder / 'redis-password')}\n")
