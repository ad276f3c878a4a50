"""Writes transcripts in the hosts' own forms, on a clock that each step moves on."""

import json
import uuid
from datetime import UTC, datetime

START = datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp()
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Written:
    def __init__(self):
        self.id = str(uuid.uuid4())
        self.now = START
        self.rows = []

    def wait(self, seconds):
        self.now += seconds
        return self

    def stamp(self):
        return datetime.fromtimestamp(self.now, UTC).isoformat().replace("+00:00", "Z")

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{json.dumps(row)}\n" for row in self.rows))
        return path


class Claude(Written):
    def __init__(self, mode="default", parent=None):
        super().__init__()
        self.common = {"sessionId": self.id, "isSidechain": False, "cwd": "/work/shop", "version": "2.1.37"}
        if parent:
            self.common |= {"sessionId": parent.id, "isSidechain": True, "agentId": self.id}
            self.now = parent.now
        self.add("user", message={"content": "mend the cart"}, permissionMode=mode)

    def add(self, kind, **fields):
        self.rows.append({"type": kind, "uuid": str(uuid.uuid4()), "timestamp": self.stamp(), **self.common, **fields})
        return self

    def user(self, text="go on"):
        return self.add("user", message={"content": text})

    def say(self, text="Done."):
        message = {"id": str(uuid.uuid4()), "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        return self.add("assistant", message=message)

    def die(self, error):
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": error}]}
        return self.add("assistant", message=message, isApiErrorMessage=True)

    def call(self, tool, **given):
        name = f"toolu_{uuid.uuid4().hex}"
        block = {"type": "tool_use", "id": name, "name": tool, "input": given}
        self.add("assistant", message={"id": name, "content": [block]})
        return name

    def result(self, call, output="", failed=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.add("user", message={"content": [block]}, **fields)

    def progress(self, call, kind, **data):
        return self.add("progress", parentToolUseID=call, data={"type": kind, **data})

    def use(self, tool, seconds=0, output="", failed=False, row=None, **given):
        call = self.call(tool, **given)
        return self.wait(seconds).result(call, output, failed, **(row or {}))

    def bash(self, command, seconds=0, output="", **more):
        return self.use("Bash", seconds, output, command=command, **more)

    def fail(self, command, output, seconds=1):
        return self.bash(command, seconds, f"Exit code 1\n{output}", failed=True)

    def edit(self, seconds=0, **more):
        return self.use("Edit", seconds, file_path="/work/shop/cart.py", old_string="a", new_string="b", **more)


class Codex(Written):
    def __init__(self, policy="on-request", reviewer="user", parent=None):
        super().__init__()
        source = "cli"
        if parent:
            source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
            self.now = parent.now
        self.add("session_meta", id=self.id, cwd="/work/shop", source=source)
        self.add("turn_context", approval_policy=policy, approvals_reviewer=reviewer)
        self.user()

    def add(self, kind, **payload):
        self.rows.append({"timestamp": self.stamp(), "type": kind, "payload": payload})
        return self

    def user(self):
        return self.add("event_msg", type="task_started").add("event_msg", type="user_message", message="go on")

    def call(self, tool, **given):
        name = f"call_{uuid.uuid4().hex}"
        self.add("response_item", type="function_call", name=tool, arguments=json.dumps(given), call_id=name)
        return name

    def result(self, call, output):
        return self.add("response_item", type="function_call_output", call_id=call, output=output)

    def ended(self, call, ran_s, state="exited with code 0"):
        return self.result(call, f"Chunk ID: 1a\nWall time: {ran_s:.4f} seconds\nProcess {state}\nOutput:\n")

    def run(self, command, seconds, ran_s):
        call = self.call("exec_command", cmd=command)
        return self.wait(seconds).ended(call, ran_s)


class Dsh(Written):
    def __init__(self):
        super().__init__()
        self.rows.append({"type": "session", "version": 4, "id": self.id, "cwd": "/work/shop"})
        self.user()

    def add(self, kind, **data):
        self.rows.append({"type": kind, "seq": len(self.rows), "time": int(self.now * 1000), "data": data})
        return self

    def user(self):
        return self.add("user/message", content=[{"type": "text", "text": "go on"}], source={"kind": "user"})

    def call(self, tool, **given):
        name = uuid.uuid4().hex
        self.add("tool/call", callId=name, name=tool, arguments=json.dumps(given))
        return name

    def result(self, call, output=""):
        return self.add("tool/result", message={"toolCallId": call, "content": [{"type": "text", "text": output}]})

    def die(self, error):
        return self.add("turn/end", reason={"kind": "error", "error": {"message": error}})
