"""Commands that only start the real work, or are only a client of it."""

import re
from collections.abc import Sequence

from runtend.text.commands.usage import CONTAINER_TOOLS, ProgramUse, has_argument
from runtend.text.shell import SimpleCommand, simple_commands, skip_options

_SUBMITTERS = (
    ProgramUse("sbatch|qsub|bsub|condor_submit", unless=r"--wait|-W|-K|-I\w?|-sync"),
    ProgramUse(CONTAINER_TOOLS, "(compose )?up", needs="-d|--detach"),
    ProgramUse("kubectl", "apply|create"),
    ProgramUse("systemctl", "(re)?start"),
    ProgramUse("tmux", "new(-session)?", needs=r"-d\w*"),
    ProgramUse("screen", needs=r"-d\w*"),
)
_CLIENTS = (
    ProgramUse("ssh|mosh|autossh|sshpass|pdsh|nsenter"),
    ProgramUse(f"{CONTAINER_TOOLS}|kubectl|oc|lxc", needs="exec|run|attach|logs|up"),
    ProgramUse("gcloud", "compute ssh"),
    ProgramUse("modal", "run"),
    ProgramUse("ray", "job submit"),
    ProgramUse("sky", "launch|exec"),
)
_CONTAINER_CLIENT = ProgramUse(CONTAINER_TOOLS, needs="exec|run|attach|logs|up|start")
_CONTAINER_RUN = ProgramUse(CONTAINER_TOOLS, "(compose |container )?run")
# These options of `docker run` do not take the next word as their value.
_RUN_WITHOUT_VALUE = re.compile(r"-[itdPq]+|--(detach|rm|init|privileged|interactive|tty|read-only)|-.*=.*")


def runs_elsewhere(line: str) -> str | None:
    """Return the tool that is only a client of the real work, so that ending it would stop nothing."""
    return _first_tool(_CLIENTS, line) or hands_off(line)


def runs_in_a_container(line: str) -> bool:
    """Return whether the line's last command runs its work in a container, whose processes are not the job's."""
    last = simple_commands(line)[-1:]
    return any(_CONTAINER_CLIENT.matches(command.program, command.arguments) for command in last)


def hands_off(line: str) -> str | None:
    """Return the tool that submits the work elsewhere and returns, leaving nothing here to watch."""
    submitter = _first_tool(_SUBMITTERS, line)
    if submitter:
        return submitter
    for command in simple_commands(line):
        if _runs_detached(command):
            return f"{command.program} run"
    return None


def leaves_work_running(line: str) -> bool:
    """Return whether the line's end may be only that of its launcher."""
    if hands_off(line):
        return True
    return any(command.background or "setsid" in command.wrappers for command in simple_commands(line))


def _first_tool(uses: Sequence[ProgramUse], line: str) -> str | None:
    for command in simple_commands(line):
        for use in uses:
            if use.matches(command.program, command.arguments):
                return f"{command.program} {use.subcommand_in(command.arguments)}".strip()
    return None


def _runs_detached(command: SimpleCommand) -> bool:
    if not _CONTAINER_RUN.matches(command.program, command.arguments) or "run" not in command.arguments:
        return False
    words = command.arguments[command.arguments.index("run") + 1 :]

    # Only the options before the image are docker's own: `docker run image ls -d` stays attached.
    with_value = [word for word in words if not _RUN_WITHOUT_VALUE.fullmatch(word)]
    from_the_image_on = skip_options(words, with_value)
    own_options = words[: len(words) - len(from_the_image_on)]
    return has_argument(own_options, "--detach|-[it]*d[it]*")
