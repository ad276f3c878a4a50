"""The MCP server, which has the agent's tools and one that only hooks call.

A server that offers only tools needs four methods of JSON-RPC. The SDK would add 28 packages to the link, one of
which has no wheel for some Macs, and over a second to the start of every session.
"""

import json
import logging
import threading
from pathlib import Path
from typing import Any, BinaryIO

from runtend import __version__
from runtend.hosts.sidecar.hook import Hook
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.registry import TOOLS
from runtend.link.tools.tool import AnyTool, find_tool

log = logging.getLogger(__name__)

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
NO_SUCH_METHOD = -32601
INTERNAL_ERROR = -32603
HOOK_TOOL = "hook"  # It is not listed, so no model is offered it.

Json = dict[str, Any]


class McpServer:
    def __init__(self, sidecar: Sidecar[Any] | None, guidance: str, *, may_stop: bool) -> None:
        """With no sidecar, as when runtend is disabled, it offers no tools and hooks do nothing."""
        self._sidecar = sidecar
        self._guidance = guidance
        self._may_stop = may_stop
        self._writing = threading.Lock()
        self._methods = {
            "initialize": self._initialize,
            "ping": lambda _: {},
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
        }

    def serve(self, requests: BinaryIO, answers: BinaryIO) -> None:
        for line in requests:
            try:
                request = json.loads(line)
            except ValueError:
                log.warning("the host sent a line that is not JSON")
                continue
            if isinstance(request, dict) and "id" in request and request.get("method"):
                # A tool may wait for the monitor, and a hook must not wait behind it.
                threading.Thread(target=self._respond, args=(request, answers), daemon=True).start()

    def _respond(self, request: Json, answers: BinaryIO) -> None:
        response = {"jsonrpc": "2.0", "id": request["id"]} | self._outcome(request)
        try:
            with self._writing:
                answers.write(json.dumps(response).encode() + b"\n")
                answers.flush()
        except OSError:
            log.debug("the host has gone, and gets no answer", exc_info=True)

    def _outcome(self, request: Json) -> Json:
        try:
            method = self._methods.get(request["method"])
            if not method:
                return {"error": {"code": NO_SUCH_METHOD, "message": "Method not found"}}
            return {"result": method(request.get("params") or {})}
        except Exception as error:  # The host waits for an answer, whatever has gone wrong.
            log.exception("a request of the host's failed")
            return {"error": {"code": INTERNAL_ERROR, "message": type(error).__name__}}

    def _initialize(self, given: Json) -> Json:
        version = given.get("protocolVersion")
        if version not in VERSIONS:
            version = VERSIONS[0]
        return {
            "protocolVersion": version,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "runtend", "version": __version__},
            "instructions": self._guidance,
        }

    def _list_tools(self, _: Json) -> Json:
        if not self._sidecar:
            return {"tools": []}
        self._sidecar.connected()
        return {"tools": [self._describe(tool) for tool in TOOLS]}

    def _describe(self, tool: AnyTool) -> Json:
        schema = tool.schema()
        if tool.stop_argument and not self._may_stop:
            del schema["properties"][tool.stop_argument]
        return {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": schema,
            "annotations": {
                "readOnlyHint": tool.read_only,
                "destructiveHint": tool.stop_argument is not None and self._may_stop,
                "idempotentHint": True,
                "openWorldHint": False,
            },
            "_meta": {"anthropic/alwaysLoad": True},
        }

    def _call_tool(self, given: Json) -> Json:
        arguments = given.get("arguments") or {}
        meta = given.get("_meta") or {}
        if given["name"] == HOOK_TOOL:
            return _tool_result(json.dumps(self._answer_hook(arguments, meta)))
        try:
            return self._answer_agent(given["name"], arguments, meta)
        except ToolError as error:
            return _tool_result(str(error), failed=True)

    def _answer_agent(self, name: str, arguments: Json, meta: Json) -> Json:
        tool = find_tool(name, TOOLS)
        if not self._sidecar or not tool:
            raise ToolError("UNKNOWN_TOOL", name)
        if tool.stop_argument and arguments.get(tool.stop_argument) and not self._may_stop:
            raise ToolError("STOP_NOT_ALLOWED", "watch.allow_auto_stop is off on this machine")

        answer = self._sidecar.call(self._sidecar.caller_in(meta), tool, arguments)
        if answer.error:
            return _tool_result(answer.error, failed=True)
        return _tool_result(answer.text)

    def _answer_hook(self, given: Json, meta: Json) -> Json:
        if not self._sidecar:
            return {}
        # A subagent's hook has its parent's session id. Its own id is in the hook, or else in the request.
        agent = given.get("agent") or ""
        caller = self._sidecar.caller_in(meta)
        if not agent and caller != given["session"]:
            agent = caller
        hook = Hook(given["event"], given["session"], Path(given["transcript"]), given["cwd"], agent, given)

        answer = self._sidecar.hook(hook)
        said: Json = {}
        if answer.for_model:
            said["hookSpecificOutput"] = {"hookEventName": hook.event, "additionalContext": answer.for_model}
        if answer.for_person:
            said["systemMessage"] = answer.for_person
        return said


def _tool_result(text: str, *, failed: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": failed}
