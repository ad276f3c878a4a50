"""Installs a sidecar as a plugin, with its host's own `plugin` commands, from a marketplace on this machine."""

import json
import logging
import os
import shutil
import subprocess
import sys
from abc import abstractmethod
from pathlib import Path
from typing import Any

from runtend import __version__
from runtend.errors import RuntendError
from runtend.hosts.host import Host
from runtend.hosts.installing.installation import Installation
from runtend.hosts.installing.programs import run_host
from runtend.hosts.tap.scripts import scripts
from runtend.protocol.events import Mode
from runtend.system.home import Home
from runtend.system.interpreter import module_command
from runtend.text.display import brief

log = logging.getLogger(__name__)

PLUGIN = "runtend@runtend"
HOOK_TIMEOUT_S = 10  # Only a session's first hook can take long: it waits for the server to start.
ASKING_TIMEOUT_S = 1  # A prompt may wait for its hooks, so a sidecar that hangs must not be waited for.
_MANIFESTS = ".claude-plugin"  # The format has this name in every host that reads it.
_ABOUT = {"name": "runtend", "description": "Tells the agent when a job is lost, or it is going in circles"}


class PluginInstallation(Installation):
    # The host's words, as in `PROGRAM plugin install`.
    add_command: str
    remove_command: str

    def __init__(self, host: Host, host_home: Path | None = None) -> None:
        super().__init__(host)
        self.host_home = host_home or host.home()
        self.place = self.host_home / "runtend-plugin"

    @abstractmethod
    def files(self, server: dict[str, Any]) -> dict[str, Any]:
        """Return the plugin's hooks and its MCP server by path, each as bytes or as a value to write in JSON."""

    def obstacle(self) -> str | None:
        try:
            self.executable()
        except RuntendError as error:
            return str(error)
        return None

    def install(self, home: Home, mode: Mode | None, python: str = sys.executable) -> None:
        self.executable()
        self.uninstall()

        market = {"name": "runtend", "owner": {"name": "runtend"}, "plugins": [_ABOUT | {"source": "./plugin"}]}
        files = self._files_that_run(python, home, mode) | {
            f"plugin/{_MANIFESTS}/plugin.json": _as_bytes(_ABOUT | {"version": __version__}),
            f"{_MANIFESTS}/marketplace.json": _as_bytes(market),
            "mode.json": _as_bytes(mode),
        }
        for path, content in files.items():
            (self.place / path).parent.mkdir(parents=True, exist_ok=True)
            (self.place / path).write_bytes(content)

        for command in (["marketplace", "add", str(self.place)], [self.add_command, PLUGIN]):
            done = self._run_plugin_command(*command)
            if done.returncode:
                self.uninstall()
                said = brief(done.stderr or done.stdout, 400)
                raise RuntendError(f"`{self.host.program} plugin {command[0]}` failed: {said}")

    def uninstall(self) -> bool:
        if not self.installed:
            return False
        self._run_plugin_command(self.remove_command, PLUGIN)
        self._run_plugin_command("marketplace", "remove", "runtend")
        shutil.rmtree(self.host_home / "plugins/cache/runtend", ignore_errors=True)
        shutil.rmtree(self.place)
        return True

    @property
    def installed(self) -> bool:
        return self.place.exists()

    @property
    def mode(self) -> Mode | None:
        try:
            mode: Mode | None = json.loads((self.place / "mode.json").read_bytes())
        except (FileNotFoundError, ValueError):  # Installing again must mend a damaged file.
            return None
        return mode

    @property
    def python(self) -> str:
        return str(self._installed_server()["command"])

    def is_current(self) -> bool:
        try:
            wanted = self._files_that_run(self.python, self._installed_home(), self.mode)
            same = all((self.place / path).read_bytes() == content for path, content in wanted.items())
        except (OSError, ValueError, LookupError, TypeError):
            log.debug("the plugin is damaged, or has another runtend's layout", exc_info=True)
            return False
        return same and Path(self.python).exists()

    def _run_plugin_command(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        self.host_home.mkdir(parents=True, exist_ok=True)
        environ = os.environ | {self.host.home_variable: str(self.host_home)}
        return run_host([self.executable(), "plugin", *arguments], environ)

    def _installed_server(self) -> Any:
        return json.loads((self.place / "plugin/.mcp.json").read_bytes())["mcpServers"]["runtend"]

    def _installed_home(self) -> Home:
        for argument in self._installed_server()["args"]:
            option, _, value = str(argument).partition("=")
            if option == "--home":
                return Home(Path(value))
        raise LookupError("the server's arguments name no home")

    def _files_that_run(self, python: str, home: Home, mode: Mode | None) -> dict[str, bytes]:
        _, *arguments = module_command("runtend.hosts.sidecar")
        arguments += [f"--host={self.host.name}", f"--home={home.root}", f"--while-exists={self.place}"]
        if mode:
            arguments.append(f"--mode={mode}")

        server = {"command": python, "args": arguments}
        files = {f"plugin/{path}": _as_bytes(content) for path, content in self.files(server).items()}
        return files | scripts(home, python, self.place, self.host.name)


def hooks(server: str, matchers: dict[str, str], timeout_s: int = HOOK_TIMEOUT_S, **more_fields: str) -> dict[str, Any]:
    """Return hooks that call the server's `hook` tool. `matchers` has the tool pattern for each event."""
    fields = {"event": "hook_event_name", "session": "session_id", "transcript": "transcript_path", "cwd": "cwd"}
    arguments = {name: "${" + field + "}" for name, field in (fields | more_fields).items()}
    handler = {"type": "mcp_tool", "server": server, "tool": "hook", "timeout": timeout_s, "input": arguments}
    return {"hooks": {event: [{"matcher": matcher, "hooks": [handler]}] for event, matcher in matchers.items()}}


def _as_bytes(content: object) -> bytes:
    if isinstance(content, bytes):
        return content
    return json.dumps(content, indent=2).encode()
