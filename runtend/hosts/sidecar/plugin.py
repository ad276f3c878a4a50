"""Installs the sidecar as a plugin, with its host's own commands. Both hosts read the same layout."""

import json
import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtend import __version__
from runtend.errors import RuntendError
from runtend.hosts.tap.scripts import scripts
from runtend.hosts.trial import run_host
from runtend.hosts.versions import Support
from runtend.protocol.events import Mode
from runtend.system.home import Home
from runtend.system.interpreter import module_command
from runtend.text.display import brief

PLUGIN = "runtend@runtend"
HOOK_TIMEOUT_S = 10  # Only a session's first hook can take long: it waits for the server to start.


class PluginInstallation(ABC):
    name: str
    program: str
    home_variable: str
    add_and_remove: tuple[str, str]  # The host's words for it.
    next_step: str
    support: Support

    def __init__(self, host_home: Path | None = None) -> None:
        named = os.environ.get(self.home_variable) or f"~/.{self.program}"
        self.host_home = host_home or Path(named).expanduser().absolute()
        self.place = self.host_home / "runtend-plugin"

    @abstractmethod
    def files(self, server: dict[str, Any]) -> dict[str, Any]:
        """The plugin's hooks and its MCP server, by path."""

    def install(self, home: Home, mode: Mode | None, python: str = sys.executable) -> None:
        self.executable()
        self.uninstall()
        about = {"name": "runtend", "description": "Tells the agent when a job is lost, or it is going in circles"}
        market = {"name": "runtend", "owner": {"name": "runtend"}, "plugins": [about | {"source": "./plugin"}]}
        files = self._files_that_run(python, home, mode) | {
            "plugin/.claude-plugin/plugin.json": _as_bytes(about | {"version": __version__}),
            ".claude-plugin/marketplace.json": _as_bytes(market),
            "mode.json": _as_bytes(mode),
        }
        for path, content in files.items():
            (self.place / path).parent.mkdir(parents=True, exist_ok=True)
            (self.place / path).write_bytes(content)
        for command in (["marketplace", "add", str(self.place)], [self.add_and_remove[0], PLUGIN]):
            if (done := self.run("plugin", *command)).returncode:
                self.uninstall()
                raise RuntendError(
                    f"`{self.program} plugin {command[0]}` failed: {brief(done.stderr or done.stdout, 400)}"
                )

    def uninstall(self) -> bool:
        """False if there was nothing to remove."""
        if not self.installed:
            return False
        self.run("plugin", self.add_and_remove[1], PLUGIN)
        self.run("plugin", "marketplace", "remove", "runtend")
        shutil.rmtree(self.host_home / "plugins/cache/runtend", ignore_errors=True)
        shutil.rmtree(self.place)
        return True

    @property
    def installed(self) -> bool:
        return self.place.exists()

    @property
    def mode(self) -> Mode | None:
        with suppress(FileNotFoundError, ValueError):  # Installing again must mend a damaged file.
            mode: Mode | None = json.loads((self.place / "mode.json").read_bytes())
            return mode
        return None

    @property
    def python(self) -> str:
        return str(self._installed_server()["command"])

    def is_current(self) -> bool:
        """Whether `install` would write the same today, given the same Python, home and mode."""
        try:
            options = dict(word.split("=", 1) for word in self._installed_server()["args"] if word[:2] == "--")
            wanted = self._files_that_run(self.python, Home(Path(options["--home"])), self.mode)
            same = all((self.place / path).read_bytes() == content for path, content in wanted.items())
        except (OSError, ValueError, LookupError, TypeError):  # Another runtend's layout, or a damaged file.
            return False
        return same and Path(self.python).exists()

    def executable(self) -> str:
        if not (found := shutil.which(self.program)):
            raise RuntendError(f"found no `{self.program}` on PATH; install it, or put its folder there")
        return found

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        self.host_home.mkdir(parents=True, exist_ok=True)
        environ = os.environ | {self.home_variable: str(self.host_home)}
        return run_host([self.executable(), *arguments], environ)

    def _installed_server(self) -> Any:
        return json.loads((self.place / "plugin/.mcp.json").read_bytes())["mcpServers"]["runtend"]

    def _files_that_run(self, python: str, home: Home, mode: Mode | None) -> dict[str, bytes]:
        # Installed plugins outlive an upgrade, so this module's name and options must keep working.
        arguments = [f"--host={self.name}", f"--home={home.root}", f"--while-exists={self.place}"]
        if mode:
            arguments += [f"--mode={mode}"]
        server = {"command": python, "args": [*module_command("runtend.hosts.sidecar")[1:], *arguments]}
        files = {f"plugin/{path}": _as_bytes(content) for path, content in self.files(server).items()}
        return files | scripts(home, python, self.place)


def _as_bytes(content: object) -> bytes:
    if isinstance(content, bytes):
        return content
    return json.dumps(content, indent=2).encode()


def hooks(server: str, matchers: dict[str, str], **more: str) -> dict[str, Any]:
    given = {"event": "hook_event_name", "session": "session_id", "transcript": "transcript_path", "cwd": "cwd"} | more
    handler = {"type": "mcp_tool", "server": server, "tool": "hook", "timeout": HOOK_TIMEOUT_S}
    handler["input"] = {name: f"${{{field}}}" for name, field in given.items()}
    return {"hooks": {event: [{"matcher": matcher, "hooks": [handler]}] for event, matcher in matchers.items()}}
