"""Adds the plugin to Codex, and proves that it works."""

import sys
from contextlib import closing
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from runtend.compat import tomllib
from runtend.errors import RuntendError
from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.hosts.codex.tap_variables import TapVariables
from runtend.hosts.scripted_model import Call
from runtend.hosts.sidecar.plugin import PLUGIN, PluginInstallation, hooks
from runtend.hosts.trial import Trial, plain_environment, run_host
from runtend.hosts.versions import Support
from runtend.link.connection.client import Client
from runtend.link.desktop import DESKTOP_VARIABLES
from runtend.protocol.events import Mode
from runtend.system.home import Home

NAMESPACE = "mcp__runtend"
# Codex does not wait for a server that is still starting, so any of these may be the first that we get.
HOOKS = {"UserPromptSubmit": "", "PreToolUse": f"{NAMESPACE}.*", "PostToolUse": "", "Stop": ""}
_PROXIES = ("https_proxy", "http_proxy", "all_proxy", "no_proxy")
# Codex hands an MCP server only the variables that are named. RUNTEND_DISABLE is read from each terminal.
_PASSED_ON = [
    *("RUNTEND_HOME", "RUNTEND_URL", "RUNTEND_TOKEN", "RUNTEND_TOKEN_FILE"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", *_PROXIES, *map(str.upper, _PROXIES)),
    *DESKTOP_VARIABLES,
]


def scripted_config(model_url: str) -> str:
    return f"""
        model = "scripted"
        model_provider = "scripted"
        check_for_update_on_startup = false
        cli_auth_credentials_store = "file"
        mcp_optional_startup_grace_ms = 20000
        web_search = "disabled"
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        features = {{ apps = false, remote_plugin = false, daemon_updates = false, api_key_model_discovery = false }}
        model_providers.scripted = {{ name = "scripted", base_url = "{model_url}/v1", wire_api = "responses" }}
    """


class CodexInstallation(PluginInstallation):
    name = "codex"
    program = "codex"
    home_variable = "CODEX_HOME"
    add_and_remove = ("add", "remove")
    next_step = "Restart Codex, and trust runtend's hooks when it asks. Until then nothing is watched."
    support = Support(
        "Codex",
        oldest="0.172.0",
        newest="0.177.3",
        when_older="it is untested, and watching jobs or waking the agent may not work",
        can="watch logs, steer, wake; and under its daemon, watch jobs, release a wait, stop",
        cannot="hatch, tool surface",
    )

    def files(self, server: dict[str, Any]) -> dict[str, Any]:
        return {
            ".mcp.json": {"mcpServers": {"runtend": server | {"env_vars": _PASSED_ON}}},
            "hooks/hooks.json": hooks("runtend", HOOKS),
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

    def run_trial(self, client: Client) -> str:
        def launch(scratch: Path, model_url: str) -> CompletedProcess[str]:
            (scratch / "config.toml").write_text(scripted_config(model_url))
            CodexInstallation(scratch).install(Home.from_environment(), "act", self.python)
            # The only hooks in this scratch home are those that were put there just now.
            command = [self.executable(), "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "trial"]
            return run_host(command, plain_environment() | {"HOME": str(scratch), "CODEX_HOME": str(scratch)}, scratch)

        config = tomllib.loads((self.host_home / "config.toml").read_text(encoding="utf-8-sig"))
        if not any(PLUGIN in source for source in config.get("hooks", {}).get("state", {})):
            raise RuntendError("runtend's hooks are not trusted yet; start `codex`, and review them when it asks")
        Trial(lambda tool, arguments: Call(tool, arguments, NAMESPACE)).run(launch, client)
        return self._about_the_daemon()

    def _about_the_daemon(self) -> str:
        try:
            with closing(Daemon(self.host_home, lambda *_: None)) as daemon:
                daemon.ask("thread/loaded/list")
        except DaemonError:
            return "Its daemon does not answer now; `codex` starts one"
        return "Its daemon answers"
