"""Starting processes that outlive us, or that must not, on each operating system."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL


def start_detached(command: Sequence[str], cwd: Path, environ: Mapping[str, str], log: Path) -> int:
    """Start a process that is not our child and shares no terminal or pipe with us. Return its id."""
    log.touch(mode=0o600)
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP  # A console of its own, unseen.
        with log.open("ab") as output:
            return subprocess.Popen(
                command, cwd=cwd, env=environ, stdin=DEVNULL, stdout=output, stderr=output, creationflags=flags
            ).pid
    script = 'log=$1; shift; "$@" >>"$log" 2>&1 </dev/null & echo $!'
    launcher = ["/bin/sh", "-c", script, "sh", str(log), *command]
    return int(subprocess.check_output(launcher, stdin=DEVNULL, cwd=cwd, env=environ, start_new_session=True))


def tied_to_input(command: Sequence[str]) -> list[str]:
    """Wrap a command so that it gets SIGTERM when its standard input closes. Start it in a session of its own."""
    if sys.platform == "win32":
        return list(command)  # It outlives a parent that is killed, until the next monitor or `runtend down` ends it.
    return ["/bin/sh", "-c", 'exec 3<&0; (read line <&3; kill 0) & exec "$@" 3<&-', "sh", *command]
