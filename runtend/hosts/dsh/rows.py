"""Reads the parts that several types of row in a DSH session's log share."""

import json
from typing import Any

Fields = dict[str, Any]


def arguments_of(call: Fields) -> Any:
    given = call.get("arguments")
    if not isinstance(given, str):
        return given
    try:
        return json.loads(given)
    except (ValueError, RecursionError):  # A model's arguments need not be JSON.
        return given


def result_in(message: Fields) -> Fields:
    if "toolCallId" in message:
        return message
    return dict(message["content"][0])  # Before format 4 of the log, the result was the message's one block.


def text_of(blocks: list[Fields] | None) -> str:
    return "\n".join(block["text"] for block in blocks or [] if block.get("type") == "text")
