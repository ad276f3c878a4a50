import sys
from enum import Enum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from runtend.hosts.installations import Installation
    from runtend.link.connection.target import Target
    from runtend.protocol.events import Mode
    from runtend.protocol.settings import Settings

_JUDGE_OFFER = """
Rules miss the unforeseen. The model that your host is logged in to can judge your jobs too, with no key.
That spends your allowance: about 1,000 tokens a question, and at most {} questions a day."""


class HostName(str, Enum):
    DSH = "dsh"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"


class ModeName(str, Enum):
    OBSERVE = "observe"
    ACT = "act"


class JudgeName(str, Enum):
    HOST = "host"
    NONE = "none"


Host = Annotated[HostName, typer.Argument(case_sensitive=False, help="The agent's host.")]


def install(
    host: Host,
    mode: Annotated[ModeName | None, typer.Option(case_sensitive=False, help="Asked for, if not given.")] = None,
    judge: Annotated[
        JudgeName | None, typer.Option(case_sensitive=False, help="Whether your host's own model judges your jobs.")
    ] = None,
) -> None:
    """Add the adapter to an agent's host. Safe to repeat."""
    from runtend.hosts.installations import INSTALLATIONS
    from runtend.hosts.tap.scripts import EXPLANATION
    from runtend.link.connection.target import choose_target
    from runtend.link.processes.taps import switch_taps
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings, set_in_file

    home = Home.from_environment()
    installation = INSTALLATIONS[host.value]()
    settings = load_settings(home)
    if host is not HostName.DSH:  # These two install their plugins themselves, so without them there is no more to say.
        installation.executable()
    if judge is JudgeName.HOST:
        provider = "host"
    else:
        provider = settings.judge.provider
    print(_what_is_shared(choose_target(home), settings, provider), end="\n\n")
    switch_taps(home, on=(taps := settings.auto_watch.enabled and settings.auto_watch.tap))
    if taps:
        print(EXPLANATION, end="\n\n")
    if warning := _version_warning(installation):
        print(f"Warning: {warning}.", end="\n\n", file=sys.stderr)
    before = installation.mode
    if (asks := sys.stdin.isatty()) and mode is None:
        print("observe: record what would have been said, for `runtend status`\nact:     also say it to the agent")
        mode = typer.prompt("Mode", default=before or "observe", value_proc=_mode)
    chosen: Mode | None = mode.value if mode else before
    if judge is None and asks and not settings.judge.is_the_monitors:
        print(_JUDGE_OFFER.format(settings.judge.host_daily_calls))
        if typer.confirm("Use it", default=settings.judge.provider == "host"):
            judge = JudgeName.HOST
        else:
            judge = JudgeName.NONE
    installation.install(home, chosen)
    if judge and (judge is JudgeName.HOST) != (settings.judge.provider == "host"):
        set_in_file(home, {"judge.provider": judge.value})
        print(
            f'Set judge.provider = "{judge.value}" in {home.settings_file}, for all your hosts and for `runtend run`.'
        )
    if chosen:
        words = f"in {chosen} mode"
    else:
        words = "in the monitor's default mode; choose with --mode observe or --mode act"
    print(
        f"Installed in {installation.place}, {words}.\n{installation.next_step} `runtend doctor` checks that it works."
    )


def uninstall(host: Host) -> None:
    """Remove the adapter, and stop what it started."""
    from runtend.hosts.installations import INSTALLATIONS
    from runtend.link.connection.local import LocalMonitor
    from runtend.link.connection.target import local_target
    from runtend.link.sending.spool import count_owned
    from runtend.system.home import Home
    from runtend.system.waiting import wait_until

    home = Home.from_environment()
    removed = INSTALLATIONS[host.value]().uninstall()
    # Each link notices that its plugin is gone, and exits.
    unused = wait_until(lambda: not count_owned(local_target(home).spools), timeout_s=4)
    local = LocalMonitor(home)
    if unused and not ((record := local.running()) and record.foreground):
        local.stop()
    print(f"Removed from {host.value}." if removed else f"It was not installed in {host.value}.")


def _mode(text: str) -> ModeName:
    if (name := text.strip().lower()) not in tuple(ModeName):
        raise typer.BadParameter("type observe or act")
    return ModeName(name)


def _version_warning(installation: "Installation") -> str | None:
    """It is installed all the same, since it starts to work once the host is upgraded."""
    from runtend.errors import RuntendError
    from runtend.hosts.versions import version_of

    support = installation.support
    try:
        return support.problem(version_of(installation.executable()))
    except RuntendError as error:
        return f"runtend needs {support.host} {support.oldest} or later, and could not check: {error}"


def _what_is_shared(target: "Target", settings: "Settings", provider: str) -> str:
    what = "the commands, output and logs of watched jobs"
    if not settings.link.jobs_only:
        what += ", and excerpts of each session's messages, tool calls and results"
    lines = [f"runtend will send {what} to {target.name}, with the secrets that it recognises masked."]
    if not target.local:
        lines.append("You and that monitor's admins can read them, as can its judge's provider, if it has one.")
    elif provider == "none":
        lines.append("Nothing leaves this machine, and only you can read it.")
    else:
        if provider == "host":
            judge = "your host's own model"
        else:
            judge = f"the {provider} judge"
        lines.append(f"Only you can read them there. Excerpts go on to {judge}.")
    lines.append(
        "To send less: link.exclude, link.jobs_only, or RUNTEND_DISABLE=1. `runtend forget ID` deletes a session."
    )
    return "\n".join(lines)


def dsh_setup() -> None:
    """For the DSH plugin itself."""
    import json

    from runtend.hosts.dsh.install import set_up_bundle
    from runtend.system.home import Home

    print(json.dumps(set_up_bundle(Home.from_environment())))
