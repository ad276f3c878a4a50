"""Where a deployment keeps the secrets that `first_start` generated."""

import os
from pathlib import Path

from runtend.errors import SettingsError


def secrets_folder() -> Path:
    folder = os.environ.get("RUNTEND_SECRETS")
    if not folder:
        raise SettingsError("set RUNTEND_SECRETS to the folder that holds the deployment's secrets")
    return Path(folder)
