"""One small call to Codex's model: no tools, no hooks, and nothing kept in a conversation."""

import json
import logging
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtend.compat import tomllib
from runtend.hosts.judging.process import Printed, run_apart, without
from runtend.link.sessions.host_judge import HostCallError, Written
from runtend.protocol.events import Seconds

log = logging.getLogger(__name__)

KEY_VARIABLE = "CODEX_API_KEY"
_NO_LOGIN = "Not logged in"  # What it says when it has no credentials at all.
_SMALL_MODEL = re.compile("luna|mini")
_SWITCHED_OFF = (
    "features.hooks",
    "features.plugins",
    "features.apps",
    "features.shell_tool",
    "features.unified_exec",
    "features.multi_agent",
    "features.goals",
    "features.view_image",
    "features.sleep_tool",
    "features.image_generation",
    "features.tool_suggest",
    "agents.enabled",
    "skills.include_instructions",
    "include_permissions_instructions",
    "include_environment_context",
    "tools.experimental_request_user_input.enabled",
    "tools.update_plan.enabled",
)
# Most of its models bring a tool of their own, unless their entries in its catalogue say otherwise.
_NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
}


@dataclass(frozen=True)
class CodexModel:
    program: str
    environ: Mapping[str, str]

    def ask(self, system: str, text: str, timeout_s: Seconds) -> Written:
        config = self._read_config()
        environ = self.environ
        with tempfile.TemporaryDirectory(prefix="runtend-") as folder:
            if self._sessions_ignore_the_key(config, timeout_s, folder):
                environ = without(KEY_VARIABLE, environ)

            listed = run_apart([self.program, "debug", "models"], "", timeout_s, environ, folder)
            overrides = _overrides(config, _models_without_tools(listed), system, Path(folder))

            command = [self.program, "exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]
            for name, value in overrides.items():
                command += ["-c", f"{name}={json.dumps(value)}"]
            printed = run_apart([*command, "-"], text, timeout_s, environ, folder)

        model = overrides.get("model") or config.get("model", "")
        return _answer(printed, str(model))

    def _read_config(self) -> dict[str, Any]:
        try:
            home = Path(self.environ.get("CODEX_HOME") or Path.home() / ".codex")
            return tomllib.loads((home / "config.toml").read_text(encoding="utf-8-sig"))
        except (OSError, ValueError):
            log.debug("Codex's settings cannot be read", exc_info=True)
            return {}

    def _sessions_ignore_the_key(self, config: dict[str, Any], timeout_s: Seconds, folder: str) -> bool:
        """Return whether to hide CODEX_API_KEY. `codex exec` puts it before the user's login, as no session does."""
        if not self.environ.get(KEY_VARIABLE):
            return False
        provider = config.get("model_providers", {}).get(config.get("model_provider"), {})
        if provider.get("env_key") == KEY_VARIABLE:
            return False
        keyless = without(KEY_VARIABLE, self.environ)
        status = run_apart([self.program, "login", "status"], "", timeout_s, keyless, folder)
        return _NO_LOGIN not in status.stdout + status.stderr


def _models_without_tools(listed: Printed) -> list[dict[str, Any]]:
    models = []
    for row in listed.json_rows():
        for model in row.get("models", ()):
            models.append(model | _NO_TOOLS)
    if not models:
        raise HostCallError("codex: `codex debug models` lists none", "failed")
    return models


def _overrides(config: dict[str, Any], models: list[dict[str, Any]], system: str, folder: Path) -> dict[str, object]:
    """Return the settings for this one call, and write the two files that they name."""
    instructions = folder / "instructions.md"
    instructions.write_text(system, encoding="utf-8")
    catalogue = folder / "models.json"
    catalogue.write_text(json.dumps({"models": models}), encoding="utf-8")

    overrides: dict[str, object] = dict.fromkeys(_SWITCHED_OFF, False)
    for server in config.get("mcp_servers", ()):
        overrides[f"mcp_servers.{server}.enabled"] = False
    overrides |= {
        "model_instructions_file": str(instructions),
        "model_catalog_json": str(catalogue),
        "project_doc_max_bytes": 0,
        "web_search": "disabled",
        "notify": [],
        "model_reasoning_effort": "low",
    }

    small = [model["slug"] for model in models if _SMALL_MODEL.search(model["slug"])]
    if small and config.get("model_provider", "openai") == "openai":  # Another provider has models of its own.
        overrides["model"] = small[0]
    return overrides


def _answer(printed: Printed, model: str) -> Written:
    last_of_type = {}
    for row in printed.json_rows():
        item = row.get("item", row)
        last_of_type[item.get("type")] = item

    if "turn.completed" not in last_of_type or "agent_message" not in last_of_type:
        error = last_of_type.get("turn.failed", {}).get("error")
        raise HostCallError(f"codex: {error or printed.last_errors}")

    usage = last_of_type["turn.completed"].get("usage", {})
    tokens = usage.get("input_tokens", 0) - usage.get("cached_input_tokens", 0) + usage.get("output_tokens", 0)
    return Written(last_of_type["agent_message"]["text"], tokens, model)
