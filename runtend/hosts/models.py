"""One small call to each host's own model, as a process: no tools, no hooks, and nothing kept in a conversation."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from runtend.compat import tomllib
from runtend.hosts.logins import KEY_VARIABLE, KeyUse, claude_key_use
from runtend.link.processes.stopper import stop_tree
from runtend.link.sessions.host_judge import HostCallError, Written
from runtend.protocol.events import Seconds
from runtend.system.process import ProcessId

_OF_A_SESSION = re.compile(
    r"CLAUDECODE|CLAUDE_CODE_(?:SESSION_ID|MESSAGING_\w+|SSE_PORT)|CODEX_THREAD_ID|DSH_SESSION_ID"
)
_NO_LOGIN = "Not logged in"  # Claude Code and Codex both say this when they have no credentials at all.
_CODEX_KEY_VARIABLE = "CODEX_API_KEY"
_CODEX_OFF = (
    *(
        f"features.{name}"
        for name in ("hooks", "plugins", "apps", "shell_tool", "unified_exec", "multi_agent", "goals")
    ),
    *(f"features.{name}" for name in ("view_image", "sleep_tool", "image_generation", "tool_suggest")),
    *("agents.enabled", "skills.include_instructions", "include_permissions_instructions"),
    *("include_environment_context", "tools.experimental_request_user_input.enabled", "tools.update_plan.enabled"),
)
# What a model's own entry adds.
_NO_CODEX_TOOLS: dict[str, object] = {
    **dict.fromkeys(("tool_mode", "apply_patch_tool_type", "multi_agent_version")),
    "experimental_supported_tools": [],
}


def ask_installed(system: str, text: str, timeout_s: Seconds) -> Written:
    """For a terminal: the first host on PATH that is logged in."""
    problem = HostCallError("found no `claude`, `codex` or `dsh` on PATH", "no_host")
    deadline = time.monotonic() + timeout_s
    for name, ask in (("claude", ask_claude), ("codex", ask_codex), ("dsh", ask_dsh)):
        if program := shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent):
            try:
                return ask(system, text, deadline - time.monotonic(), program, os.environ)
            except HostCallError as error:
                if error.failure != "logged_out":
                    raise
                problem = error
    raise problem


def ask_claude(system: str, text: str, timeout_s: Seconds, program: str, environ: Mapping[str, str]) -> Written:
    use = claude_key_use(environ)
    if use is KeyUse.ALWAYS:
        return _call_claude(system, text, timeout_s, [program], environ)
    deadline = time.monotonic() + timeout_s
    # Its own settings can give it a key too, and only settings on the command line go before those.
    keyless = [program, "--settings", json.dumps({"env": {KEY_VARIABLE: ""}})]
    try:
        return _call_claude(system, text, timeout_s, keyless, _without(KEY_VARIABLE, environ))
    except HostCallError as error:
        if use is KeyUse.NEVER or _NO_LOGIN not in str(error):
            raise
    return _call_claude(system, text, deadline - time.monotonic(), [program], environ)


def _call_claude(system: str, text: str, timeout_s: Seconds, start: list[str], environ: Mapping[str, str]) -> Written:
    # Unlike --bare, --safe-mode keeps a subscription's login.
    command = [*start, "-p", "--safe-mode", "--tools", "", "--model", "haiku", "--no-session-persistence"]
    environ = {**environ, "CLAUDE_CODE_MAX_RETRIES": "0", "MAX_THINKING_TOKENS": "0"}
    with tempfile.TemporaryDirectory(prefix="runtend-") as folder:
        said = _run([*command, "--output-format", "json", "--system-prompt", system], text, timeout_s, environ, folder)
    result: dict[str, Any] = next((row for row in _rows(said.stdout) if row.get("type") == "result"), {})
    if result.get("is_error", True):
        raise HostCallError(f"claude: {result.get('api_error_status') or ''} {result.get('result') or said.stderr}")
    usage = result.get("usage", {})
    tokens = sum(usage.get(f"{kind}_tokens", 0) for kind in ("input", "cache_creation_input", "output"))
    return Written(result.get("result", ""), tokens, next(iter(result.get("modelUsage", {})), "haiku"))


def ask_codex(system: str, text: str, timeout_s: Seconds, program: str, environ: Mapping[str, str]) -> Written:
    config: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        home = Path(environ.get("CODEX_HOME") or Path.home() / ".codex")
        config = tomllib.loads((home / "config.toml").read_text(encoding="utf-8-sig"))
    with tempfile.TemporaryDirectory(prefix="runtend-") as folder:
        if _codex_sessions_ignore_the_key(program, config, timeout_s, environ, folder):
            environ = _without(_CODEX_KEY_VARIABLE, environ)
        (instructions := Path(folder, "instructions.md")).write_text(system, encoding="utf-8")
        listed = _run([program, "debug", "models"], "", timeout_s, environ, folder).stdout
        models = [model | _NO_CODEX_TOOLS for row in _rows(listed) for model in row.get("models", ())]
        if not models:  # Most of its models bring a tool of their own, unless their entries say otherwise.
            raise HostCallError("codex: `codex debug models` lists none", "failed")
        (catalogue := Path(folder, "models.json")).write_text(json.dumps({"models": models}), encoding="utf-8")
        keys: dict[str, object] = dict.fromkeys(_CODEX_OFF, False)
        keys |= {f"mcp_servers.{name}.enabled": False for name in config.get("mcp_servers", ())}
        keys |= {"model_instructions_file": str(instructions), "model_catalog_json": str(catalogue)}
        keys |= {"project_doc_max_bytes": 0, "web_search": "disabled", "notify": [], "model_reasoning_effort": "low"}
        small = next((model["slug"] for model in models if re.search("luna|mini", model["slug"])), None)
        if small and config.get("model_provider", "openai") == "openai":  # Another provider has models of its own.
            keys["model"] = small
        options = [word for name, value in keys.items() for word in ("-c", f"{name}={json.dumps(value)}")]
        command = [program, "exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", *options, "-"]
        said = _run(command, text, timeout_s, environ, folder)
    rows = {row.get("item", row).get("type"): row.get("item", row) for row in _rows(said.stdout)}
    if "turn.completed" not in rows or "agent_message" not in rows:
        raise HostCallError(f"codex: {rows.get('turn.failed', {}).get('error') or said.stderr[-500:]}")
    usage = rows["turn.completed"].get("usage", {})
    tokens = usage.get("input_tokens", 0) - usage.get("cached_input_tokens", 0) + usage.get("output_tokens", 0)
    return Written(rows["agent_message"]["text"], tokens, str(keys.get("model") or config.get("model", "")))


def _codex_sessions_ignore_the_key(
    program: str, config: dict[str, Any], timeout_s: Seconds, environ: Mapping[str, str], folder: str
) -> bool:
    """`codex exec` puts CODEX_API_KEY before the user's login, which a session never does."""
    if not environ.get(_CODEX_KEY_VARIABLE):
        return False
    provider = config.get("model_providers", {}).get(config.get("model_provider"), {})
    if provider.get("env_key") == _CODEX_KEY_VARIABLE:
        return False
    status = _run([program, "login", "status"], "", timeout_s, _without(_CODEX_KEY_VARIABLE, environ), folder)
    return _NO_LOGIN not in status.stdout + status.stderr


def ask_dsh(system: str, text: str, timeout_s: Seconds, program: str, environ: Mapping[str, str]) -> Written:
    """Inside a DSH session the plugin makes the call. This starts a DSH with no agent, to make the same one."""
    with tempfile.TemporaryDirectory(prefix="runtend-") as folder:
        (module := Path(folder, "ask.mjs")).write_bytes((files("runtend.hosts.dsh") / "plugin/ask.js").read_bytes())
        (question := Path(folder, "question.json")).write_text(json.dumps({"system": system, "text": text}))
        row = {"id": "runtend-ask", "name": str(module), "config": {"question": str(question)}}
        (patch := Path(folder, "patch.yml")).write_text(json.dumps([{"insert": [row]}]))
        said = _run([program, "--profile", "sdk", "--patch", str(patch)], None, timeout_s, environ, folder)
    answer: dict[str, Any] = next((row for row in _rows(said.stdout) if row.keys() & {"text", "error"}), {})
    if "text" not in answer:
        raise HostCallError(f"dsh: {answer.get('error') or said.stderr[-500:]}")
    return Written(answer["text"], answer["tokens"], answer["model"])


def _run(
    command: Sequence[str], given: str | None, timeout_s: Seconds, environ: Mapping[str, str], folder: str
) -> subprocess.CompletedProcess[str]:
    """With nothing `given`, its input stays open."""
    environ = {name: value for name, value in environ.items() if not _OF_A_SESSION.fullmatch(name)}
    (reader, writer), pipe = os.pipe(), subprocess.PIPE
    try:
        with subprocess.Popen(
            command,
            stdin=reader if given is None else pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=folder,
            env=environ | {"RUNTEND_DISABLE": "1"},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # Neither the person's Ctrl-C nor their terminal is its business.
        ) as process:
            try:
                return subprocess.CompletedProcess(command, 0, *process.communicate(given, timeout_s))
            except subprocess.TimeoutExpired:
                if root := ProcessId.of(process.pid):
                    stop_tree(root, mark=None)
                raise HostCallError(f"{Path(command[0]).name} did not answer in time", "slow") from None
    except OSError as error:
        raise HostCallError(str(error), "no_host") from None
    finally:
        os.close(reader)
        os.close(writer)


def _without(variable: str, environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environ.items() if name != variable}


def _rows(output: str) -> Iterator[dict[str, Any]]:
    for line in output.split("\n"):
        with suppress(ValueError):
            parsed = json.loads(line)
            yield from (row for row in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(row, dict))
