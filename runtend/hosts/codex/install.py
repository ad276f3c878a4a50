"""Adds the plugin to Codex."""

import sys
from typing import Any

from runtend.hosts.codex.hooked_prompt import PERMISSION_REQUEST
from runtend.hosts.codex.tap_variables import TapVariables
from runtend.hosts.installing.plugin import ASKING_TIMEOUT_S, HOOK_TIMEOUT_S, PluginInstallation, hooks
from runtend.hosts.sidecar.hook import AFTER_TOOL
from runtend.link.desktop import DESKTOP_VARIABLES
from runtend.protocol.events import Mode
from runtend.system.home import Home

NAMESPACE = "mcp__runtend"
# Codex does not wait for a server that is still starting, so any of these may be the first that we get.
HOOKS = {"UserPromptSubmit": "", "PreToolUse": f"{NAMESPACE}.*", "Stop": ""}
_PROXIES = ("https_proxy", "http_proxy", "all_proxy", "no_proxy")
# Codex hands an MCP server only the variables that are named. RUNTEND_DISABLE is read from each terminal.
_PASSED_ON = [
    "RUNTEND_HOME",
    "RUNTEND_URL",
    "RUNTEND_TOKEN",
    "RUNTEND_TOKEN_FILE",
    "RUNTEND_DEBUG",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    *_PROXIES,
    *(name.upper() for name in _PROXIES),
    *DESKTOP_VARIABLES,
]


class CodexInstallation(PluginInstallation):
    add_command = "add"
    remove_command = "remove"
    next_step = "Restart Codex, and trust runtend's hooks when it asks. Until then nothing is watched."

    def files(self, server: dict[str, Any]) -> dict[str, Any]:
        wanted = hooks("runtend", HOOKS)
        ended = {"tool": "tool_name", "call": "tool_use_id", "input": "tool_input", "output": "tool_response"}
        wanted["hooks"] |= hooks("runtend", {AFTER_TOOL: ""}, HOOK_TIMEOUT_S, **ended)["hooks"]
        # This one decides nothing. It tells of a prompt where no daemon does.
        asking = hooks("runtend", {PERMISSION_REQUEST: ""}, ASKING_TIMEOUT_S, tool="tool_name", input="tool_input")
        wanted["hooks"] |= asking["hooks"]
        return {
            ".mcp.json": {"mcpServers": {"runtend": server | {"env_vars": _PASSED_ON}}},
            "hooks/hooks.json": wanted,
        }

    def install(self, home: Home, mode: Mode | None, python: str = sys.executable) -> None:
        super().install(home, mode, python)
        if sys.platform != "win32":
            self._tap.add()

    def uninstall(self) -> bool:
        self._tap.remove()
        return super().uninstall()

    def tap_limits(self) -> list[str]:
        return self._tap.limits()

    @property
    def _tap(self) -> TapVariables:
        return TapVariables(self.host_home / "config.toml", self.place)
