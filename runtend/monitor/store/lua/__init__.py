"""The scripts that make each change atomic.

A script fences, and writes what `core` decided. It decides for itself only where another writer could change the
answer between a read and the write, and a comment there says so.

Each is prefixed with the constants of `keys` and `limits` and with `common.lua`. Times arrive as
arguments, so tests can drive a real server on a fake clock.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from redis import Redis
from redis.exceptions import NoScriptError

from runtend.monitor.store import keys, limits

Arguments = Sequence[str | int | float]


def _literal(value: object) -> str:
    match value:
        case set():
            return _literal(dict.fromkeys(sorted(value), True))
        case dict():
            return "{" + ", ".join(f"[{_literal(name)}] = {_literal(item)}" for name, item in value.items()) + "}"
        case tuple():
            return "{" + ", ".join(map(_literal, value)) + "}"
        case _:
            return json.dumps(value)


@cache
def _source(name: str) -> str:
    constants = [
        f"local {constant} = {_literal(value)}"
        for module in (keys, limits)
        for constant, value in vars(module).items()
        if constant.isupper()
    ]
    parts = [(files(__name__) / f"{part}.lua").read_text(encoding="utf-8") for part in ("common", name)]
    body = "\n".join([*constants, *parts])
    return f"local tasks = {{}}\nlocal function script()\n{body}\nend\nreturn {{script() or false, tasks}}"


@cache
def _sha(source: str) -> str:
    return hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


def run_script(redis: Redis, name: str, calls: Sequence[Arguments], then: Arguments = ()) -> list[Any]:
    """In one round trip. For each call, its result and the tasks that it asks for, or else its error.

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
            return list(pipeline.execute(raise_on_error=False))[load:]

    answers = send(load=False)
    if isinstance(answers[0], NoScriptError):
        return send(load=True)
    return answers
