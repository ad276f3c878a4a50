"""Adds the plugin to Claude Code, and proves that it works."""

import json
import shlex
import shutil
import sys
from importlib.resources import files
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from runtend.hosts.scripted_model import Call
from runtend.hosts.sidecar.pending_file import PENDING_FOLDER
from runtend.hosts.sidecar.plugin import PluginInstallation, hooks
from runtend.hosts.tap.scripts import loading_line
from runtend.hosts.trial import Trial, plain_environment, run_host
from runtend.hosts.versions import Support
from runtend.link.connection.client import Client
from runtend.link.processes.taps import copies_folder
from runtend.system.home import Home

TOOL_PREFIX = "mcp__plugin_runtend_runtend"
# A hook costs Claude Code some 12 ms, so the mod serves ordinary tool calls. These are enough where mods are barred.
HOOKS = {"UserPromptSubmit": "", "PreToolUse": f"{TOOL_PREFIX}.*", "PostToolUseFailure": ""}
_QUIET = (
    *("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"),
    *("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"),
)


def scripted_environment(home: Path, model_url: str) -> dict[str, str]:
    scratch = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home)}
    return scratch | dict.fromkeys(_QUIET, "1") | {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": model_url}


class ClaudeCodeInstallation(PluginInstallation):
    name = "claude-code"
    program = "claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    add_and_remove = ("install", "uninstall")
    next_step = "Restart Claude Code, which will ask before the agent first uses each of runtend's tools."
    support = Support(
        "Claude Code",
        oldest="2.1.287",
        newest="2.1.358",
        when_older="it has no mods, so a reminder cannot release a wait and steers come late. The rest is untested",
        can="watch, steer, wake, release a wait, stop",
        cannot="hatch, tool surface",
    )

    def files(self, server: dict[str, Any]) -> dict[str, Any]:
        wanted = hooks("plugin:runtend:runtend", HOOKS, agent="agent_id")
        # Claude Code runs that file's lines before each command, and matches permission rules without them.
        load = f'echo {shlex.quote(loading_line(self.place))} >> "${{CLAUDE_ENV_FILE:-/dev/null}}"'
        if sys.platform != "win32":
            wanted["hooks"]["SessionStart"] = [{"hooks": [{"type": "command", "command": load, "timeout": 5}]}]
        mod = (files(__package__) / "mod.js").read_text(encoding="utf-8")
        return {
            ".mcp.json": {"mcpServers": {"runtend": server}},
            "hooks/hooks.json": wanted | {"modules": ["./mod.js"]},
            "hooks/mod.js": mod.replace('"set by install"', json.dumps(str(self.place / PENDING_FOLDER))).encode(),
        }

    def run_trial(self, client: Client) -> None:
        def launch(scratch: Path, model_url: str) -> CompletedProcess[str]:
            command = [self.executable(), "-p", "runtend's trial", "--plugin-dir", str(self._acting_copy(scratch))]
            environ = plain_environment() | scripted_environment(scratch, model_url)
            allowed = ["--permission-mode", "default", "--allowedTools", TOOL_PREFIX, "Bash"]
            return run_host([*command, *allowed], environ | {"CLAUDE_CODE_TMPDIR": str(scratch)}, scratch)

        Trial(
            lambda tool, arguments: Call(f"{TOOL_PREFIX}__{tool}", arguments),
            background=lambda command: Call("Bash", {"command": command, "run_in_background": True}),
        ).run(launch, client)

    def tap_limits(self) -> list[str]:
        limits = ["output behind `grep` is not seen, because Claude Code replaces grep with a function of its own"]
        if sys.platform == "darwin":
            folder = copies_folder(Home.from_environment())
            limits.append(f"if you use its sandbox, nothing behind a filter is seen unless that may write to {folder}")
        return limits

    def _acting_copy(self, scratch: Path) -> Path:
        copy = shutil.copytree(self.place / "plugin", scratch / "plugin")
        server = json.loads((copy / ".mcp.json").read_bytes())
        server["mcpServers"]["runtend"]["args"].append("--mode=act")
        (copy / ".mcp.json").write_text(json.dumps(server))
        return copy
