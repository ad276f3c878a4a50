"""Whether an idle command will never return by itself. The link asks this too, to watch such a command at once."""

import re
from typing import NamedTuple

from runtend.detect.findings import Strength
from runtend.protocol.sample_text import process_name, wait_words
from runtend.protocol.samples import LOCAL, Sample
from runtend.text.commands import follows_output, has_own_deadline, is_service, runs_tests
from runtend.text.shell import SimpleCommand, simple_commands

# By program, the arguments with which it waits for one thing to happen, as in `tail -f log | grep -m1 ready`.
_ENDS_A_WAIT = {
    "head|read": "",
    "[ef]?grep|rg": r"(?:^| )(?:-[a-zA-Z]*[mql]|--(?:max-count|quiet|silent))",
    "g?sed": r"(?<![a-zA-Z])[qQ](?![a-zA-Z])",
    "[gm]?awk|perl": r"\b(?:exit|last)\b",
}
_SCRIPT_RUNNERS = ("npm", "yarn", "pnpm", "bun")


class Endless(NamedTuple):
    reason: str
    strength: Strength = Strength.CERTAIN


def why_endless(command: str, sample: Sample) -> Endless | None:
    if has_own_deadline(command) or _waits_for_an_event(command):
        return None
    if (service := is_service(command)) and follows_output(command):
        return Endless("it follows a log")
    waits = [(process, wait) for process in sample.processes for wait in process.waits]
    kinds = {wait.on for _, wait in waits}
    # A test suite or a trainer may have a port open while it waits for something else.
    if not service and kinds & {"sleep", "socket", "running", "disk"}:
        return None
    if runs_tests(command) and not service:
        endless = ("files",)
    else:
        endless = ("listen", "files")
    # The ranks of a distributed job, and a pool's workers, listen to each other on side threads.
    alone = len({process.pid for process, wait in waits if wait.on == "listen"}) < 2
    for process, wait in waits:
        main = process.waits[0]
        waits_for_it = wait is main or (main.on in ("futex", "unknown") and alone and wait.what != LOCAL)
        # A script that runs a server may be counting the seconds until it stops it.
        timed = any(other.waits[0].on == "timer" for other, _ in waits if other is not process)
        if wait.on in endless and (service or (waits_for_it and not timed)):
            # A wait that cannot be read, as none can on macOS, may be a sleep that is about to end.
            if service or "unknown" not in kinds:
                strength = Strength.CERTAIN
            else:
                strength = Strength.SUSPECT
            return Endless(f"{process_name(process)} is idle, {wait_words(wait)}", strength)
    unseen = "unknown" in kinds and all(wait.on == "unknown" or wait.what == LOCAL for _, wait in waits)
    if service and unseen:
        if _may_be_any_script(command):
            strength = Strength.SUSPECT
        else:
            strength = Strength.CERTAIN
        return Endless("it is idle, and its command is that of a server or a watch mode", strength)
    return None


def _may_be_any_script(command: str) -> bool:
    """`npm start` runs whatever the project has given that name."""
    runners = [part for part in simple_commands(command) if part.program in _SCRIPT_RUNNERS]
    return any("watch" not in " ".join(part.arguments) for part in runners)


def _waits_for_an_event(command: str) -> bool:
    parts = simple_commands(command)
    if follows_output(command):
        return any(map(_ends_a_wait, parts))
    if any(part.program == "tail" and "--pid" in " ".join(part.arguments) for part in parts):
        return True
    return not is_service(command) and any(part.program == "inotifywait" for part in parts)


def _ends_a_wait(part: SimpleCommand) -> bool:
    arguments = " ".join(part.arguments)
    return any(re.fullmatch(name, part.program) and re.search(how, arguments) for name, how in _ENDS_A_WAIT.items())
