"""The example host's own program: `toy --version`, `toy ask`, and `toy chat MODEL_URL` for one turn of an agent."""

import json
import os
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import httpx

SESSION = "toy-chat"


def chat(model_url):
    command = json.loads(Path(os.environ["TOY_HOME"], "plugin/server.json").read_text())
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as server:
        tools = ask_server(server, "tools/list")["tools"]
        hook = {"event": "PreToolUse", "session": SESSION, "transcript": "chat.jsonl", "cwd": str(Path.cwd())}
        messages = []
        while call := ask_model(model_url, tools, messages):
            messages.append(ask_server(server, "tools/call", name="hook", arguments=hook))
            messages.append(ask_server(server, "tools/call", **call))


def ask_server(server, method, **parameters):
    print(json.dumps({"id": 1, "method": method, "params": parameters}), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]


def ask_model(url, tools, messages):
    """Return the model's next tool call, or None if it ends its turn."""
    request = {"stream": True, "tools": tools, "messages": messages}
    stream = httpx.post(url, json=request, headers={"toy-session-id": SESSION}, trust_env=False).text
    events = [json.loads(line.removeprefix("data: ")) for line in stream.splitlines() if line.startswith("data: ")]
    block = events[1]["content_block"]
    if block["type"] != "tool_use":
        return None
    return {"name": block["name"], "arguments": json.loads(events[2]["delta"]["partial_json"])}


match sys.argv[1:]:
    case ["--version"]:
        print("1.0.0")
    case ["ask"]:
        print(json.dumps({"action": "continue", "next_check_s": 60, "reason": "all is well"}))
    case ["chat", model_url]:
        chat(model_url)
