"""The list of commands. It names each one's code without importing it, so that only the one in use is loaded."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    name: str
    code: str  # As `module:attribute`: a function, or a `typer.Typer` for a group of commands.
    hidden: bool = False  # It is for programs, so `--help` and completion leave it out.
    takes_a_command_line: bool = False  # Whatever follows its first argument is another program's.
    parser: str | None = None  # A subclass of `TyperCommand`, for options that typer cannot describe.


# In the order of `--help`.
COMMANDS = [
    Command("run", "runtend.cli.commands.run:run", takes_a_command_line=True),
    Command("watch", "runtend.cli.commands.watch:watch"),
    Command("status", "runtend.cli.commands.status:status"),
    Command("inspect", "runtend.cli.commands.inspect:inspect"),
    Command("review", "runtend.cli.commands.review:review"),
    Command("feedback", "runtend.cli.commands.feedback:feedback"),
    Command("mute", "runtend.cli.commands.mute:mute"),
    Command("notify", "runtend.cli.commands.notify:notify"),
    Command("dashboard", "runtend.cli.commands.dashboard:dashboard"),
    Command("up", "runtend.cli.commands.up:up"),
    Command("down", "runtend.cli.commands.down:down"),
    Command("doctor", "runtend.cli.commands.doctor:doctor"),
    Command("install", "runtend.cli.commands.install:install"),
    Command("uninstall", "runtend.cli.commands.install:uninstall"),
    Command("dsh-setup", "runtend.cli.commands.install:dsh_setup", hidden=True),
    Command("login", "runtend.cli.commands.login:login"),
    Command("logout", "runtend.cli.commands.login:logout"),
    Command("forget", "runtend.cli.commands.forget:forget"),
    Command("replay", "runtend.cli.commands.replay:app"),
    Command("memory", "runtend.cli.commands.memory:app"),
    Command("token", "runtend.cli.commands.token:app"),
]
