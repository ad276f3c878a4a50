"""The scripts that make each change atomic.

A script checks that its caller still holds the lease, and writes what `runtend.detect` has decided. It decides for
itself only where another writer could change the answer between a read and the write, and a comment there says so.

Each script opens with its arguments, the keys that it uses and what it returns. It builds the keys' names itself, from
the constants of `keys`, `refs` and `limits`, which are put before it together with `common.lua`. Times arrive as
arguments, so that tests can drive a real server on a fake clock.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from redis import Redis
from redis.exceptions import NoScriptError

from runtend.monitor.store import keys, limits, refs

Arguments = Sequence[str | int | float]

# A script returns its own result together with the tasks that it asks for. A nil would cut that list short.
_FRAME = """\
local tasks = {{}}
local function script()
{constants}
{common}
{body}
end
return {{script() or false, tasks}}"""


def run_script(redis: Redis, name: str, calls: Sequence[Arguments], then: Arguments = ()) -> list[Any]:
    """Run a script once for each call, in one round trip. Return each call's result and tasks, or else its error.

    The command `then` follows on the same connection, and its answer comes last.
    """

    def send(*, load: bool) -> list[Any]:
        with redis.pipeline(transaction=False) as pipeline:
            if load:
                pipeline.script_load(_source(name))
            for arguments in calls:
                pipeline.evalsha(_sha(_source(name)), 0, *arguments)
            if then:
                pipeline.execute_command(*then)  # type: ignore[no-untyped-call]
            return list(pipeline.execute(raise_on_error=False))

    answers = send(load=False)
    if isinstance(answers[0], NoScriptError):
        _, *answers = send(load=True)
    return answers


@cache
def _source(name: str) -> str:
    return _FRAME.format(constants=_constants(), common=_read("common"), body=_read(name))


@cache
def _sha(source: str) -> str:
    return hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


def _read(name: str) -> str:
    return (files(__name__) / f"{name}.lua").read_text(encoding="utf-8")


def _constants() -> str:
    lines = []
    for module in (keys, refs, limits):
        for name, value in vars(module).items():
            if name.isupper():
                lines.append(f"local {name} = {_literal(value)}")
    return "\n".join(lines)


def _literal(value: object) -> str:
    """Write a Python value as Lua. A set becomes a table in which each member is true."""
    match value:
        case set():
            return _literal(dict.fromkeys(sorted(value), True))
        case dict():
            fields = [f"[{_literal(name)}] = {_literal(item)}" for name, item in value.items()]
            return "{" + ", ".join(fields) + "}"
        case tuple():
            return "{" + ", ".join(map(_literal, value)) + "}"
        case _:
            return json.dumps(value)
