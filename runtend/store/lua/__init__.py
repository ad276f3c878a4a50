"""The scripts that make each change atomic.

Each is prefixed with the constants of `keys` and `limits` and with `common.lua`. Times arrive as
arguments, so tests can drive a real server on a fake clock.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from redis import Redis
from redis.commands.core import Script

from runtend.store import keys, limits


@cache
def _source(name: str) -> str:
    constants = [
        f"local {constant} = {json.dumps(value)}"
        for module in (keys, limits)
        for constant, value in vars(module).items()
        if constant.isupper()
    ]
    parts = [(files(__name__) / f"{part}.lua").read_text(encoding="utf-8") for part in ("common", name)]
    return "\n".join([*constants, *parts])


class Scripts:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._registered: dict[str, Script] = {}

    def __call__(self, name: str, *arguments: str | int | float) -> Any:
        if name not in self._registered:
            self._registered[name] = self._redis.register_script(_source(name))
        return self._registered[name](args=arguments)
