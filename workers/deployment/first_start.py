"""Generates a deployment's secrets at its first start, so that there is no default password."""

import secrets

from runtend.system.credentials import new_token, read_secret
from runtend.system.home import write_private

from ..startup.secrets import secrets_folder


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

    redis_password = read_secret(folder / "redis-password")
    write_private(folder / "redis-auth.conf", f"requirepass {redis_password}\n")
