"""The MCP side: the agent's tools, and one that only hooks call.

A server that offers only tools needs four methods of JSON-RPC. The SDK would add 28 packages to the link, one of
which has no wheel for some Macs, and over a second to the start of every session.
"""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from runtend import __version__
from runtend.hosts.sidecar.host import Hook
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.link.tools.specs import manifest

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
NO_SUCH_METHOD = -32601
INTERNAL_ERROR = -32603
HOOK_TOOL = "hook"  # It is not listed, so no model is offered it.
READ_ONLY = ("watch_status", "observer_status", "memory_search")
TOOLS = ("watch_job", "rate_message", "memory_harvest", *READ_ONLY)


class McpServer:
    def __init__(self, sidecar: Sidecar | None, guidance: str, *, may_stop: bool) -> None:
        """With no sidecar, as when runtend is disabled, it offers nothing and hooks do nothing."""
        self._sidecar = sidecar
        self._guidance = guidance
        self._may_stop = may_stop
        self._writing = threading.Lock()

    def serve(self, requests: BinaryIO, answers: BinaryIO) -> None:
        for line in requests:
            with suppress(ValueError, AttributeError):
                if "id" in (request := json.loads(line)) and request.get("method"):
                    # A tool may wait for the monitor, and a hook must not wait behind it.
                    threading.Thread(target=self._respond, args=(request, answers), daemon=True).start()

    def _respond(self, request: dict[str, Any], answers: BinaryIO) -> None:
        methods = {
            "initialize": self._initialize,
            "ping": lambda _: {},
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
        }
        answer: dict[str, Any] = {"error": {"code": NO_SUCH_METHOD, "message": "Method not found"}}
        try:
            if method := methods.get(request["method"]):
                answer = {"result": method(request.get("params") or {})}
        except Exception as error:
            answer = {"error": {"code": INTERNAL_ERROR, "message": type(error).__name__}}
        with self._writing, suppress(OSError):  # The host has gone.
            answers.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}).encode() + b"\n")
            answers.flush()

    def _initialize(self, given: dict[str, Any]) -> dict[str, Any]:
        return {
            "protocolVersion": wanted if (wanted := given.get("protocolVersion")) in VERSIONS else VERSIONS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "runtend", "version": __version__},
            "instructions": self._guidance,
        }

    def _list_tools(self, _: dict[str, Any]) -> dict[str, Any]:
        if self._sidecar:
            self._sidecar.connected()
        return {"tools": [self._describe(**t) for t in manifest()["tools"] if self._sidecar and t["name"] in TOOLS]}

    def _describe(self, name: str, description: str, parameters: dict[str, Any]) -> dict[str, Any]:
        if not self._may_stop:
            parameters["properties"].pop("allow_stop", None)
        hints = {
            "readOnlyHint": name in READ_ONLY,
            "destructiveHint": name == "watch_job" and self._may_stop,
            "idempotentHint": True,
            "openWorldHint": False,
        }
        described = {"name": name, "description": description, "inputSchema": parameters}
        return described | {"annotations": hints, "_meta": {"anthropic/alwaysLoad": True}}

    def _call_tool(self, given: dict[str, Any]) -> dict[str, Any]:
        name = given["name"]
        arguments = given.get("arguments") or {}
        meta = given.get("_meta") or {}
        if name == HOOK_TOOL:
            answer = {"text": json.dumps(self._hook(arguments, str(meta.get("threadId", ""))))}
        elif not self._sidecar or name not in TOOLS:
            answer = {"error": f"UNKNOWN_TOOL: {name}"}
        elif arguments.get("allow_stop") and not self._may_stop:
            answer = {"error": "STOP_NOT_ALLOWED: watch.allow_auto_stop is off on this machine"}
        else:
            caller = str(meta.get("threadId", ""))
            answer = self._sidecar.call(caller, name, arguments)
        text = answer.get("error") or answer["text"]
        return {"content": [{"type": "text", "text": text}], "isError": "error" in answer}

    def _hook(self, given: dict[str, Any], thread: str) -> dict[str, Any]:
        if not self._sidecar:
            return {}
        # Codex gives a subagent its parent's session id, and a thread id of its own.
        agent = given.get("agent") or (thread if thread != given["session"] else "")
        hook = Hook(given["event"], given["session"], Path(given["transcript"]), given["cwd"], agent)
        context, for_person = self._sidecar.hook(hook)
        for_model = context and {"hookEventName": hook.event, "additionalContext": context}
        return {
            name: said for name, said in {"hookSpecificOutput": for_model, "systemMessage": for_person}.items() if said
        }
