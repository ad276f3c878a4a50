"""What is public in a release, as a set of one-line facts such as `runtend run > --log takes a value`."""

import json
import re
import subprocess
from pathlib import Path

from tests.release.monitors import json_lines
from tests.release.use import FAILING_CALL, steps

REQUIRED = " is required"
JSON_COMMANDS = {
    "status --json": ["status", "--json"],
    "status WATCH --json": ["status", "failing", "--json"],
    "status SESSION --json": ["status", "of-unseen", "--json"],
    "status SUPERVISED --json": ["status", "steered", "--json"],
    "memory list --json": ["memory", "list", "--json"],
    "memory search --json": ["memory", "search", "yaml", "--json"],
}
JSON_LINES_COMMANDS = {
    "memory export": ["memory", "export"],
    "replay log --json": ["replay", "log", "train.log", "--json"],
    "replay session --json": ["replay", "session", "events.jsonl", "--json"],
}


def probe(machine, python, commands=(), settings=()):
    asked = json.dumps({"commands": list(commands), "settings": list(settings)})
    command = [python, "-P", Path(__file__).with_name("probe.py")]
    done = subprocess.run(command, input=asked, env=machine.env, cwd=machine.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def describe(monitor, python):
    """Return the facts, by part. The monitor must have been used, so that its answers have all their parts."""
    machine = monitor.machine
    (machine.folder / "train.log").write_text("\n".join(steps(0, 10) + steps(10, 8, "nan")) + "\n")
    (machine.folder / "events.jsonl").write_text(f"{json.dumps(FAILING_CALL)}\n" * 8)
    commands = JSON_COMMANDS | JSON_LINES_COMMANDS
    found = probe(machine, python, commands.values())
    printed = {"record_path": json_lines((machine.home / "checks.jsonl").read_text().rpartition("\n")[0])}
    for name, done in zip(commands, found["commands"], strict=True):
        assert not done["status"], done["stderr"]
        if name in JSON_COMMANDS:
            printed[name] = json.loads(done["stdout"])
        else:
            printed[name] = json_lines(done["stdout"])
    printed["GET /v1/settings"] = monitor.call("GET", "/v1/settings")

    facts = {"commands": set(), "json": set(), "routes": set(), "tools": set()}
    for command, text in found["help"].items():
        facts["commands"].update(_command(command, text))
    for name, value in printed.items():
        facts["json"].update(_fields(name, value))
    facts["routes"].update(_routes(monitor.call("GET", "/openapi.json")))
    for tool in found["tools"]:
        facts["tools"].update(_schema(tool["name"], tool["parameters"], {}, given=True))
    facts["tools"].update(f"error {name}" for name in found["errors"])
    return facts


def pinned(facts, manual):
    """Return the facts that the manual shows, and what a caller of those already had to give."""
    shown = set(filter(manual.shows, facts))
    demands = {fact for fact in facts if _is_demand_of(shown, fact)}
    return sorted(shown | demands)


def broken(then, now):
    """Return what is gone, and what is newly demanded of a caller of something that was there."""
    gone = [f"gone: {fact}" for fact in sorted(then - now) if not fact.endswith(REQUIRED)]
    new = [f"new: {fact}" for fact in sorted(now - then) if _is_demand_of(then, fact)]
    return gone + new


def _is_demand_of(facts, fact):
    return fact.endswith(REQUIRED) and fact.rpartition(" > ")[0] in facts


def _command(command, text):
    yield command
    arguments = _rows(text, "Arguments")
    options = _rows(text, "Options")
    for number, row in enumerate(arguments, 1):
        yield from _parameter(f"{command} > argument {number}", row)
    for row in options:
        usage = row.partition("  ")[0]
        for flag in re.findall(r"(?<!\S)--?[\w-]+", usage):
            yield from _parameter(f"{command} > {flag}", row)
            if usage.split()[-1].startswith("-"):
                yield f"{command} > {flag} takes no value"
            else:
                yield f"{command} > {flag} takes a value"


def _rows(text, heading):
    section = text.partition(f"\n{heading}:")[2].partition("\n\n")[0]
    return re.split(r"\n  (?=\S)", section)[1:]


def _parameter(place, row):
    yield place
    choices = re.search(r"<([\w-]+(?:\|[\w-]+)+)>", row)
    if choices:
        yield from (f"{place} may be {choice}" for choice in choices[1].split("|"))
    if "[required]" in row:
        yield place + REQUIRED


def _fields(place, value):
    yield place
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(f"{place} > {name}", inner)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(f"{place}[]", item)


def _routes(api):
    forms = api["components"]["schemas"]
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            place = f"{method.upper()} {re.sub(r'{.*?}', 'ID', path)}"
            yield place
            yield from _request(place, route, forms)
            yield from _answers(place, route, forms)


def _request(place, route, forms):
    for parameter in route.get("parameters", ()):
        if parameter["in"] == "path":
            continue
        name = f"{place} > ?{parameter['name']}"
        yield from _schema(name, parameter["schema"], forms, given=True)
        if parameter["required"]:
            yield name + REQUIRED

    body = route.get("requestBody")
    if body:
        yield from _schema(f"{place} > body", body["content"]["application/json"]["schema"], forms, given=True)
        if body.get("required"):
            yield f"{place} > body{REQUIRED}"


def _answers(place, route, forms):
    for status, answer in route["responses"].items():
        if status.startswith("2"):
            for content in answer.get("content", {}).values():
                yield from _schema(f"{place} > {status}", content["schema"], forms, given=False)


def _schema(place, schema, forms, *, given):
    """Yield the facts of a JSON schema. `given` is for what a caller gives, as against what it gets."""
    schema = resolved(schema, forms)
    yield place
    kind = schema.get("type")
    if kind and (given or kind != "null"):
        yield f"{place} is {kind}"
    for value in schema.get("enum", ()):
        yield f"{place} may be {value}"
    if "const" in schema:
        yield f"{place} may be {schema['const']}"
    for name, part in _parts(place, schema):
        yield from _schema(name, part, forms, given=given)
    if given:
        for name in schema.get("required", ()):
            yield f"{place} > {name}{REQUIRED}"


def _parts(place, schema):
    """Yield each schema inside this one, with its place."""
    for branch in schema.get("anyOf", ()):
        yield place, branch
    for name, field in schema.get("properties", {}).items():
        yield f"{place} > {name}", field
    for tag, form in schema.get("discriminator", {}).get("mapping", {}).items():
        yield f"{place} ({tag})", {"$ref": form}
    if isinstance(schema.get("items"), dict):
        yield f"{place}[]", schema["items"]
    if isinstance(schema.get("additionalProperties"), dict):
        yield f"{place} > *", schema["additionalProperties"]


def resolved(schema, forms):
    if "$ref" in schema:
        return forms[schema["$ref"].rpartition("/")[2]]
    return schema
