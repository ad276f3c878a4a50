"""Repairs the data of a team's Redis, and then becomes that Redis, so that no server has the files open meanwhile."""

import logging
import os
from pathlib import Path

from ..startup.append_only import repair

log = logging.getLogger(__name__)


def run(folder: Path, command: list[str]) -> None:
    report = repair(folder)
    if report:
        log.warning("%s", report)
    os.execvp(command[0], command)
