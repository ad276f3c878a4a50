"""The bytes that DSH sends its model over a scripted session of 20 steps, with the smaller surface and without."""

import json
import tempfile
from pathlib import Path

from benchmarks.guard import guarded
from tests.support.dsh import Agent, Dsh
from tests.support.machine import Machine

STEPS = 20


def work(agent: Agent, step: int, discovers: bool) -> None:
    """Take one step of the session. Where the file tools are hidden, one step goes to unlocking them."""
    if step == 4 and discovers:
        agent.call("dev_tool_search", unlock=["read", "write"])
    elif step > 4 and step % 3 == 0:
        agent.call("read", file_path="train.py")
    elif step > 4 and step % 3 == 1:
        agent.call("write", file_path=f"note-{agent.id}-{step}.txt", content="a note")
    else:
        agent.bash(f"echo step {step}")


def sizes(agent: Agent) -> tuple[int, int]:
    """Return the bytes of the tools and the prompt, with what the host injects, and those of the whole request."""
    body = {name: part for name, part in agent.request.body.items() if not name.startswith("dsh_")}
    notes = [message for message in body["messages"] if message["role"] == "system"]
    fixed = [body["tools"], body["system"], agent.said[1:], notes]
    return len(json.dumps(fixed).encode()), len(json.dumps(body).encode())


def session_bytes(folder: Path, preset: str, *, surface: bool) -> list[int]:
    mode = None  # With no mode, the plugin is not installed.
    if surface:
        mode = "act"
    with Machine(folder) as machine:
        machine.configure(f"surface.enabled = {str(surface).lower()}")
        with Dsh(machine, mode) as dsh:
            (dsh.project / "AGENTS.md").write_text("Always be brief.")
            agent = dsh.session(preset=preset)
            each = [sizes(agent)]
            for step in range(1, STEPS):
                work(agent, step, discovers=surface)
                each.append(sizes(agent))
    return [sum(column) for column in zip(*each, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain = session_bytes(Path(folder, "plain"), "standard", surface=False)
        small = session_bytes(Path(folder, "small"), "standard", surface=True)
    for name, without, with_it in zip(("tools and prompt", "all that the model sees"), plain, small, strict=True):
        print(f"{name}: {with_it:,} bytes, against {without:,} for DSH alone; {1 - with_it / without:.0%} fewer")


if __name__ == "__main__":
    guarded(main)
