"""Runs `doctor`'s trial in Codex."""

from contextlib import closing
from pathlib import Path
from subprocess import CompletedProcess

from runtend.compat import tomllib
from runtend.errors import RuntendError
from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.hosts.codex.install import NAMESPACE, CodexInstallation
from runtend.hosts.codex.responses import ResponsesRequest
from runtend.hosts.installing.plugin import PLUGIN
from runtend.hosts.installing.programs import run_host
from runtend.hosts.trial.trial import Trial, plain_environment
from runtend.hosts.trial.wire_format import ScriptedCall
from runtend.link.connection.client import Client
from runtend.system.home import Home


class CodexTrial(Trial):
    wire_format = ResponsesRequest

    def __init__(self, installation: CodexInstallation) -> None:
        super().__init__()
        self._installation = installation

    def run(self, client: Client) -> None:
        config = tomllib.loads((self._installation.host_home / "config.toml").read_text(encoding="utf-8-sig"))
        trusted = config.get("hooks", {}).get("state", {})
        if not any(PLUGIN in source for source in trusted):
            raise RuntendError("runtend's hooks are not trusted yet; start `codex`, and review them when it asks")
        super().run(client)

    def launch(self, scratch: Path, model_url: str) -> CompletedProcess[str]:
        installed = self._installation
        (scratch / "config.toml").write_text(scripted_config(model_url))
        CodexInstallation(installed.host, scratch).install(Home.from_environment(), "act", installed.python)

        # The only hooks in this scratch home are those that were put there just now.
        command = [installed.executable(), "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "trial"]
        return run_host(command, plain_environment() | {"HOME": str(scratch), "CODEX_HOME": str(scratch)}, scratch)

    def call(self, tool: str, arguments: dict[str, object]) -> ScriptedCall:
        return ScriptedCall(tool, arguments, NAMESPACE)

    def remark(self) -> str:
        try:
            with closing(Daemon(self._installation.host_home)) as daemon:
                daemon.ask("thread/loaded/list")
        except DaemonError:
            return "Its daemon does not answer now; `codex` starts one"
        return "Its daemon answers"


def scripted_config(model_url: str) -> str:
    """Return the settings with which Codex talks to the scripted model."""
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
