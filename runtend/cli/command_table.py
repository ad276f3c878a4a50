"""The list of commands. It names each one's code without importing it, so that only the one in use is loaded."""

from dataclasses import dataclass

from runtend.hosts.registry import HOSTS


@dataclass(frozen=True)
class CommandRow:
    name: str
    code: str  # As `module:attribute`: a function, or a `typer.Typer` for a group of commands.
    hidden: bool = False  # It is for programs, so `--help` and completion leave it out.
    takes_a_command_line: bool = False  # Whatever follows its first argument is another program's.
    parser: str | None = None  # A subclass of `TyperCommand`, for options that typer cannot describe.


# `--help` lists them in this order.
COMMANDS = [
    CommandRow("run", "runtend.cli.commands.run:run", takes_a_command_line=True),
    CommandRow("watch", "runtend.cli.commands.watch:watch", parser="runtend.cli.commands.watch:WatchParser"),
    CommandRow("wait", "runtend.cli.commands.wait:wait"),
    CommandRow("top", "runtend.cli.commands.top:top"),
    CommandRow("status", "runtend.cli.commands.status:status"),
    CommandRow("logs", "runtend.cli.commands.logs:logs"),
    CommandRow("inspect", "runtend.cli.commands.inspect:inspect"),
    CommandRow("stop", "runtend.cli.commands.stop:stop"),
    CommandRow("unwatch", "runtend.cli.commands.unwatch:unwatch"),
    CommandRow("review", "runtend.cli.commands.review:review"),
    CommandRow("feedback", "runtend.cli.commands.feedback:feedback"),
    CommandRow("mute", "runtend.cli.commands.mute:mute"),
    CommandRow("notify", "runtend.cli.commands.notify:notify"),
    CommandRow("dashboard", "runtend.cli.commands.dashboard:dashboard"),
    CommandRow("up", "runtend.cli.commands.up:up"),
    CommandRow("down", "runtend.cli.commands.down:down"),
    CommandRow("doctor", "runtend.cli.commands.doctor:doctor"),
    CommandRow("install", "runtend.cli.commands.install:install"),
    CommandRow("uninstall", "runtend.cli.commands.install:uninstall"),
    CommandRow("login", "runtend.cli.commands.login:login"),
    CommandRow("logout", "runtend.cli.commands.login:logout"),
    CommandRow("forget", "runtend.cli.commands.forget:forget"),
    CommandRow("replay", "runtend.cli.commands.replay:app"),
    CommandRow("memory", "runtend.cli.commands.memory:app"),
    CommandRow("token", "runtend.cli.commands.token:app"),
]
for host in HOSTS:
    COMMANDS += [CommandRow(name, code, hidden=True) for name, code in host.hidden_commands]
