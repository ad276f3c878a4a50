"""A script for the Python of the release in question. It runs many commands, since each start takes a while.

It reads `{"commands": [ARGUMENTS…], "settings": [TOML…]}`, and prints what they gave, the help and the agent's tools.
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
from runtend.hosts.dsh.tools.registry import manifest


def run(*arguments):
    sys.argv = ["runtend", *arguments]
    status = 0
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
    """Return the names of the tools' errors. They are taken from the source, since no command lists them."""
    pattern = r"""(?:Error\(|"?error"?: |error=)\s*f?["`]([A-Z]+(?:_[A-Z]+)+)\b"""
    names = set()
    for path in Path(runtend.__file__).parent.rglob("*"):
        if path.suffix in (".py", ".js"):
            names.update(re.findall(pattern, path.read_text(encoding="utf-8")))
    return sorted(names)


asked = json.load(sys.stdin)
answer = {
    "help": dict(helps()),
    "commands": [run(*arguments) for arguments in asked["commands"]],
    "settings": [with_settings(text) for text in asked["settings"]],
    "tools": manifest()["tools"] + manifest()["discovery"],
    "errors": tool_errors(),
}
print(json.dumps(answer))
