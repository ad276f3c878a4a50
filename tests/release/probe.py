"""Run by the Python of the release in question. One process runs many commands, since each start takes a while.

Reads `{"commands": [ARGUMENTS…], "settings": [TOML…]}`, and prints what they gave, the help and the agent's tools.
"""

import contextlib
import io
import json
import os
import re
import sys
from pathlib import Path

import runtend
from runtend.cli import main

try:
    from runtend.hosts.dsh.tools.registry import manifest
except ImportError:
    from runtend.link.tools.specs import manifest  # Where the releases have it.


def run(*arguments):
    sys.argv, status = ["runtend", *arguments], 0
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            main()
        except SystemExit as end:
            status = end.code
    return {"status": status, "stdout": out.getvalue(), "stderr": err.getvalue()}


def helps(*command):
    text = run(*command, "--help")["stdout"]
    yield " ".join(["runtend", *command]), text
    for name in re.findall(r"^  (\S+)", text.partition("\nCommands:")[2], re.M):
        yield from helps(*command, name)


def with_settings(text):
    home = Path("other-home")
    home.mkdir(exist_ok=True)
    (home / "runtend.toml").write_text(text, encoding="utf-8")
    (home / "events.jsonl").write_text('{"type": "idle"}\n')
    os.environ["RUNTEND_HOME"] = str(home)
    return run("replay", "session", str(home / "events.jsonl"))


def tool_errors():
    """From the source, since no command lists them."""
    sources = (path for kind in ("py", "js") for path in Path(runtend.__file__).parent.rglob(f"*.{kind}"))
    pattern = r"""(?:Error\(|"?error"?: )\s*f?["`]([A-Z]+(?:_[A-Z]+)+)\b"""
    return sorted({name for path in sources for name in re.findall(pattern, path.read_text(encoding="utf-8"))})


asked = json.load(sys.stdin)
answer = {
    "help": dict(helps()),
    "commands": [run(*arguments) for arguments in asked["commands"]],
    "settings": [with_settings(text) for text in asked["settings"]],
    "tools": manifest()["tools"] + manifest()["discovery"],
    "errors": tool_errors(),
}
print(json.dumps(answer))
