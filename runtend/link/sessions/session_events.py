"""Makes a session's event fit to leave the machine: redacted, then cut to size."""

import hashlib
import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from runtend.compat import possessive_re as re
from runtend.link.reading.lines import clean
from runtend.protocol.events import MAX_ARGUMENTS, MAX_TODOS, SessionEvent, Timestamp
from runtend.text.display import clip
from runtend.text.results import steady
from runtend.text.secrets import MASK, LineRedactor, Redactor

KEPT_CHARS = 1300
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_EVENT: TypeAdapter[SessionEvent] = TypeAdapter(Annotated[SessionEvent, Field(discriminator="type")])


def outgoing(event: dict[str, Any], session: str, at: Timestamp, redactor: Redactor) -> SessionEvent:
    """Raises `ValidationError` if it is not an event in the host-neutral form."""

    def masked(text: str) -> str:
        return "\n".join(LineRedactor(redactor).lines([clean(line) for line in text.splitlines()]))

    def redacted(value: Any) -> str:
        if _is_words(value):
            return masked(_joined(value, masked))
        return masked(_as_text(value, masked))

    fields = event | {"session": session, "at": at}
    if "text" in event:
        fields["text"] = clip(redacted(event["text"] or ""), KEPT_CHARS)
    if isinstance(event.get("items"), list):
        fields["items"] = [
            item | {"text": clip(redacted(item.get("text", "")), 200)} if isinstance(item, dict) else item
            for item in event["items"][:MAX_TODOS]
        ]
    if event.get("type") == "tool_result":
        given = event.get("input") or {}
        pairs = list((given if isinstance(given, dict) else {"input": given}).items())[:MAX_ARGUMENTS]
        # With its name in front, a value such as `password` is recognised.
        arguments = {
            masked(name)[:60]: redacted({name: value} if redactor.is_secret(name) else value) for name, value in pairs
        }
        fields["input"] = {name: clip(value, KEPT_CHARS) for name, value in arguments.items()}
        fields["output"] = clip(output := redacted(event.get("output") or ""), KEPT_CHARS)
        if fields["output"] != output and not fields.get("output_sha"):
            # Without its times and ids, so that a long output can still be seen to repeat.
            fields["output_sha"] = _digest(steady(output, failed=not event.get("ok", True)))
        if fields["input"] != arguments:  # What is cut may be all that differs between two edits.
            fields.setdefault("input_sha", _digest(json.dumps(arguments, sort_keys=True)))
    return _EVENT.validate_python(fields)


def _is_words(value: Any) -> bool:
    """Keystrokes, or a command's words."""
    return isinstance(value, list) and all(isinstance(part, str) for part in value)


def _joined(words: list[str], masked: Callable[[str], str]) -> str:
    """Once they are joined, nothing shows where a secret with a space or a sign in it ends."""
    text = ""
    previous = ""
    for word in words:
        if word.endswith("\n"):
            text += word
        elif " " in word and previous.startswith("-") and Redactor.is_secret(previous):
            text += f"{MASK} "
        else:
            text += f"{masked(word)} "
        previous = word
    return text.strip()


def _as_text(value: Any, masked: Callable[[str], str]) -> str:
    if isinstance(value, str):
        return value
    # Escaped, a string's line ends, colour codes and quotes would hide a secret's shape.
    dumped = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return _JSON_STRING.sub(lambda found: json.dumps(masked(json.loads(found[0])), ensure_ascii=False), dumped)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
