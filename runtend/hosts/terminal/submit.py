"""`runtend run` on `sbatch` or `docker run -d`: the command runs as it is, and the job that it names is watched."""

import shlex
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from runtend.errors import RuntendError
from runtend.hosts.terminal.relay.frames import Note
from runtend.hosts.terminal.relayed import Relayed
from runtend.hosts.terminal.screen import Screen
from runtend.hosts.terminal.session import refuse_remote_stop
from runtend.hosts.terminal.watch import Subject, detach, follow
from runtend.link.sources.containers import Container, started_container
from runtend.link.sources.slurm import submitted_jobs
from runtend.system.waiting import wait_until
from runtend.text.commands import hands_off
from runtend.text.shell import simple_commands

KEPT_BYTES = 64 * 1024
END_WITHIN_S = 16  # `sbatch --wait` may learn of the end before our next look does.
LINGER_S = 60  # For that, or to ask the scheduler about each job that was named.


def is_followed(command: str) -> bool:
    return _has_sbatch(command) or hands_off(command) in ("docker run", "podman run")


def follow_submitter(relay: Relayed) -> None:
    command = shlex.join(relay.order.command)
    options = relay.order.options
    if not _has_sbatch(command):
        refuse_remote_stop(command, options)
    said = bytearray()
    over = threading.Event()

    def subjects() -> list[Subject]:
        output = (said + _in_files(relay)).decode(errors="replace").rpartition("\n")[0]
        if container := started_container(command, output):
            return [Subject(engine=container[0], container=container[1], command=command)]
        return [Subject(slurm=job, command=command) for job in submitted_jobs(command, output)]

    def watch_meanwhile() -> None:
        wait_until(lambda: subjects() or over.is_set(), sys.maxsize, every_s=0.1)
        for subject in subjects()[:1]:
            _or_say_why(partial(follow, subject, options, relay), relay)

    waits = hands_off(command) is None
    watching = threading.Thread(target=watch_meanwhile if waits else None, daemon=True)
    watching.start()
    relay.say("linger", seconds=LINGER_S)
    relay.say("ready", text="")
    if not (end := _until_the_end(relay, said)):
        return
    over.set()
    watching.join(0 if end["signalled"] else END_WITHIN_S)
    for subject in () if waits else subjects():
        _or_say_why(partial(_hand_over, subject, relay), relay)
    if not end["status"] and not subjects():
        relay.show("runtend: it printed no job's id, so nothing is watched; see `runtend watch`")


def _hand_over(subject: Subject, relay: Relayed) -> None:
    if subject.container and Container(subject.container, subject.engine).is_removed:
        follow(subject, relay.order.options, relay)  # Its end is news for this terminal, which has seen only an id.
    else:
        detach(subject, relay.order.options, relay)


def _has_sbatch(command: str) -> bool:
    return any(part.program == "sbatch" for part in simple_commands(command))


def _until_the_end(relay: Relayed, said: bytearray) -> Note | None:
    for heard in relay:
        if isinstance(heard, tuple):
            said += heard[1][: KEPT_BYTES - len(said)]
        elif heard["op"] == "ended":
            return heard
    return None


def _in_files(relay: Relayed) -> bytes:
    found = b""
    for output in relay.outputs:
        if output.kind == "file":
            with suppress(OSError), Path(output.way_in).open("rb") as file:
                file.seek(output.start)
                found += file.read(KEPT_BYTES)
    return found


def _or_say_why(work: Callable[[], None], screen: Screen) -> None:
    try:
        work()
    except (RuntendError, OSError) as error:
        screen.show(f"runtend: the job runs unwatched ({error})")
