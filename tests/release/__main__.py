"""Saves the public surface and the stored data of each release that has none saved yet."""

import hashlib
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import tomllib
from redis import Redis

from tests.release import saved
from tests.release.manual import Manual
from tests.release.monitors import Running
from tests.release.surface import describe, pinned, probe, resolved
from tests.release.use import PATHS, SETTINGS, use
from tests.support.release import RELEASES, REPOSITORY, Installed

SCHEMA = "import json; from runtend.protocol.settings import Settings; print(json.dumps(Settings.model_json_schema()))"


def save(commit, folder):
    release = Installed(commit, folder / "release")
    with release.machine(folder) as machine:
        machine.configure(SETTINGS)
        monitor = Running(machine, behind_s=600)
        tokens = use(monitor)
        stored = {
            "answers": {path: monitor.call("GET", path) for path in PATHS},
            "tokens": tokens,
            "settings": tomllib.loads(SETTINGS),
            "redis": list(dump(machine.home)),
            "now": time.time(),
        }
        surface = describe(monitor, release.python)
        manual = Manual(commit)
        surface = {part: pinned(facts, manual) for part, facts in surface.items()}
        refusal = monitor.request("PUT", "/v1/mutes", {"rule": "none", "seconds": 1}).json()["detail"]
        surface["rules"] = refusal.rpartition(": ")[2].split(", ")
        surface["settings"] = list(settings_files(commit, release, machine))
    saved.save(commit, "surface", surface)
    saved.save(commit, "stored", with_plain_tokens(stored))


def dump(home):
    """Yield the commands that make the local monitor's data again, with nothing set to expire."""
    (config,) = home.glob("machines/*/monitor/redis.conf")
    options = dict(line.split(" ", 1) for line in config.read_text().splitlines())
    redis = Redis("127.0.0.1", int(options["port"]), password=options["requirepass"], decode_responses=True)
    for key in sorted(redis.keys("rt:*")):
        is_a_lease = 0 < redis.pttl(key) < 60_000
        if is_a_lease:
            continue
        match redis.type(key):
            case "string":
                yield ["SET", key, redis.get(key)]
            case "hash":
                yield ["HSET", key, *flat(redis.hgetall(key).items())]
            case "list":
                yield ["RPUSH", key, *redis.lrange(key, 0, -1)]
            case "set":
                yield ["SADD", key, *sorted(redis.smembers(key))]
            case "zset":
                yield ["ZADD", key, *flat(map(reversed, redis.zrange(key, 0, -1, withscores=True)))]
            case "stream":
                yield from (["XADD", key, entry, *flat(fields.items())] for entry, fields in redis.xrange(key))


def flat(pairs):
    return [item for pair in pairs for item in pair]


def with_plain_tokens(stored):
    """Replace the tokens, so that the repository holds nothing that looks like a secret."""
    text = json.dumps(stored)
    for name, token in stored["tokens"].items():
        plain = f"token-of-{name}"
        old = hashlib.sha256(token.encode()).hexdigest()
        new = hashlib.sha256(plain.encode()).hexdigest()
        text = text.replace(token, plain).replace(old, new).replace(old[:12], new[:12])
    return json.loads(text)


def settings_files(commit, release, machine):
    """Yield settings files that between them hold every setting, every choice, and every built-in signature."""
    listed = subprocess.check_output(["git", "-C", REPOSITORY, "show", f"{commit}:./config/runtend.toml"], text=True)
    yield re.sub(r"(?m)^#(?! )|^# .*\n", "", listed)

    schema = json.loads(subprocess.check_output([release.python, "-P", "-c", SCHEMA]))
    needed = {"judge": 'judge.base_url = "http://127.0.0.1:1"\n', "signatures": 'signatures.mine.pattern = "x"\n'}
    for name, choice in choices(schema, schema["$defs"]):
        yield f'{needed.get(name[0], "")}{".".join(name)} = "{choice}"\n'

    (refusal,) = probe(machine, release.python, settings=["[signatures.unknown]"])["settings"]
    names = refusal["stderr"].strip().rpartition(": ")[2].split(", ")
    yield "".join(f"signatures.{name}.enabled = false\n" for name in names)


def choices(schema, forms, name=()):
    schema = resolved(schema, forms)
    yield from ((name, choice) for choice in schema.get("enum", ()))
    for field, inner in schema.get("properties", {}).items():
        yield from choices(inner, forms, (*name, field))
    entry = schema.get("additionalProperties")
    if isinstance(entry, dict):
        yield from choices(entry, forms, (*name, "mine"))


for commit in [commit for commit in RELEASES if not (saved.DATA / commit).exists()]:
    with tempfile.TemporaryDirectory() as folder:
        save(commit, Path(folder))
