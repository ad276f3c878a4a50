"""Repairs the data of a team's Redis, and then becomes that Redis. So no server has the files open meanwhile."""

import logging
import os
from pathlib import Path

from .append_only import repair

log = logging.getLogger(__name__)


def run(folder: Path, command: list[str]) -> None:
    if words := repair(folder):
        log.warning("%s", words)
    os.execvp(command[0], command)
