"""Runs `doctor`'s trial in Claude Code."""

import json
import re
import shutil
from pathlib import Path
from subprocess import CompletedProcess

from runtend.hosts.claude_code.allowed_tools import TOOL_PREFIX
from runtend.hosts.claude_code.install import ClaudeCodeInstallation
from runtend.hosts.installing.programs import run_host
from runtend.hosts.trial.anthropic_messages import MessagesRequest
from runtend.hosts.trial.trial import Trial, plain_environment
from runtend.hosts.trial.wire_format import ScriptedCall

_JOB_ID = re.compile(r"in background with ID: (\w+)")


class ClaudeCodeTrial(Trial):
    wire_format = MessagesRequest

    def __init__(self, installation: ClaudeCodeInstallation) -> None:
        super().__init__()
        self._installation = installation

    def launch(self, scratch: Path, model_url: str) -> CompletedProcess[str]:
        command = [self._installation.executable(), "-p", "runtend's trial"]
        command += ["--plugin-dir", str(self._acting_copy(scratch))]
        command += ["--permission-mode", "default", "--allowedTools", TOOL_PREFIX, "Bash"]
        environ = plain_environment() | scripted_environment(scratch, model_url) | {"CLAUDE_CODE_TMPDIR": str(scratch)}
        return run_host(command, environ, scratch)

    def call(self, tool: str, arguments: dict[str, object]) -> ScriptedCall:
        return ScriptedCall(f"{TOOL_PREFIX}__{tool}", arguments)

    def start_job(self, command: str) -> ScriptedCall:
        return ScriptedCall("Bash", {"command": command, "run_in_background": True})

    def started_job(self, conversation: str) -> str | None:
        found = _JOB_ID.search(conversation)
        if not found:  # The user's admin bars commands.
            return None
        return found[1]

    def _acting_copy(self, scratch: Path) -> Path:
        """Return a copy of the installed plugin that is in `act` mode."""
        copy = shutil.copytree(self._installation.place / "plugin", scratch / "plugin")
        servers = json.loads((copy / ".mcp.json").read_bytes())
        servers["mcpServers"]["runtend"]["args"].append("--mode=act")
        (copy / ".mcp.json").write_text(json.dumps(servers))
        return copy


def scripted_environment(home: Path, model_url: str) -> dict[str, str]:
    """Return the variables with which Claude Code talks to the scripted model, and to nothing else."""
    return {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
