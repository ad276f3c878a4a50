"""Adds the plugin to Claude Code."""

import json
import shlex
import sys
from importlib.resources import files
from typing import Any

from runtend.hosts.claude_code.allowed_tools import TOOL_PREFIX, AllowedTools
from runtend.hosts.claude_code.filtered import ending_hooks
from runtend.hosts.claude_code.mod_files import MOD_FOLDER
from runtend.hosts.claude_code.prompts import ELICITATION, PERMISSION_REQUEST
from runtend.hosts.claude_code.tap import loading_line
from runtend.hosts.installing.plugin import ASKING_TIMEOUT_S, PluginInstallation, hooks
from runtend.hosts.tap.scripts import PRELUDE
from runtend.link.processes.taps import copies_folder
from runtend.system.home import Home

# A hook costs Claude Code some 12 ms, so the mod serves ordinary tool calls. These are enough where mods are barred.
HOOKS = {"UserPromptSubmit": "", "PreToolUse": f"{TOOL_PREFIX}.*"}
SERVER = "plugin:runtend:runtend"
# The fields that say what a person may be asked. These hooks decide nothing, and the sidecar answers them at once.
ASKING_HOOKS = {
    PERMISSION_REQUEST: {"tool": "tool_name", "input": "tool_input"},
    ELICITATION: {"asker": "mcp_server_name", "message": "message"},
}


class ClaudeCodeInstallation(PluginInstallation):
    add_command = "install"
    remove_command = "uninstall"
    next_step = "Restart Claude Code."

    def files(self, server: dict[str, Any]) -> dict[str, Any]:
        wanted = hooks(SERVER, HOOKS, agent="agent_id")
        wanted["hooks"] |= ending_hooks(SERVER)
        for event, fields in ASKING_HOOKS.items():
            wanted["hooks"] |= hooks(SERVER, {event: ""}, ASKING_TIMEOUT_S, agent="agent_id", **fields)["hooks"]
        if sys.platform != "win32":
            wanted["hooks"]["SessionStart"] = [{"hooks": [self._hook_that_loads_the_tap()]}]

        mod = (files(__package__) / "mod.js").read_text(encoding="utf-8")
        mod = mod.replace('"set by install"', json.dumps(str(self.place / MOD_FOLDER)))
        return {
            ".mcp.json": {"mcpServers": {"runtend": server}},
            "hooks/hooks.json": wanted | {"modules": ["./mod.js"]},
            "hooks/mod.js": mod.encode(),
        }

    def tool_permissions(self) -> AllowedTools:
        return AllowedTools(self.host_home)

    def tap_limits(self) -> list[str]:
        if sys.platform != "darwin":
            return []
        folder = copies_folder(Home.from_environment())
        return [f"if you use its sandbox, nothing behind a filter is seen unless that may write to {folder}"]

    def _hook_that_loads_the_tap(self) -> dict[str, Any]:
        # Claude Code runs that file's lines before each command, and matches permission rules without them.
        line = shlex.quote(loading_line(self.place / PRELUDE))
        return {"type": "command", "command": f'echo {line} >> "${{CLAUDE_ENV_FILE:-/dev/null}}"', "timeout": 5}
