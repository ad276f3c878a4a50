"""The reasons for which a terminal does not watch a job, or does not offer to stop it."""

from pathlib import Path

from runtend.errors import RuntendError, UsageError
from runtend.hosts.agent_shell import sandbox_has_no_network
from runtend.hosts.terminal.relay.order import Options
from runtend.link.connection.target import Target
from runtend.link.privacy import reason_not_to_watch
from runtend.protocol.settings import Settings
from runtend.text.commands import runs_elsewhere


class LeftOutError(RuntendError):
    """The job must not or cannot be watched here. Under `runtend run` it runs all the same."""


def check_place(folder: Path, settings: Settings) -> None:
    reason = reason_not_to_watch(folder, settings.link)
    if reason:
        raise LeftOutError(reason)
    if sandbox_has_no_network():
        raise LeftOutError("this sandbox has no network; use the watch_job tool")


def check_monitor(target: Target, settings: Settings) -> None:
    if not target.local:
        return
    problem = target.local.cannot_run(settings)
    if problem:
        raise LeftOutError(problem)


def refuse_remote_stop(command: str, options: Options) -> None:
    if not options.allow_stop:
        return
    tool = runs_elsewhere(command)
    if tool:
        raise UsageError(f"--allow-stop is refused: `{tool}` runs the work elsewhere, so ending it would stop nothing")
