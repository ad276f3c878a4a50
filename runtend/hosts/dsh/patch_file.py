"""Adds our row to DSH's list of patches, and takes it out, changing no other character of the file."""

import json
from typing import Any

import yaml

from runtend.errors import RuntendError

ROW_ID = "runtend"


def with_row(text: str, plugin: str, config: dict[str, Any]) -> str:
    text = without_row(text)
    row = json.dumps({"insert": [{"id": ROW_ID, "name": plugin, "config": config}]}, ensure_ascii=False)
    rows = _rows(text)
    if rows and rows.flow_style:
        at = rows.start_mark.index + 1
        return f"{text[:at]}{row}{', ' * bool(rows.value)}{text[at:]}"
    # First in the list, so that the user's own rows can override it.
    if "\r\n" in text:
        newline = "\r\n"
    else:
        newline = "\n"
    if not rows:
        return f"{text}{newline * bool(text.strip() and not text.endswith(newline))}- {row}{newline}"
    at = rows.start_mark.index
    return f"{text[:at]}- {row}{newline}{' ' * rows.start_mark.column}{text[at:]}"


def without_row(text: str) -> str:
    rows = _rows(text)
    for row in rows.value if rows else ():
        if rows and _entry(row):
            start = row.start_mark.index
            end = row.end_mark.index
            if rows.flow_style:
                rest = text[end:].lstrip()
                return text[:start] + (rest[1:].removeprefix(" ") if rest.startswith(",") else text[end:])
            start = text.rindex("-", 0, start)
            if row.flow_style:
                end += len(text[end:].partition("\n")[0]) + 1
                end += rows.start_mark.column * text[end:].startswith(" " * rows.start_mark.column)
            return text[:start] + text[end:]
    return text


def is_list(text: str) -> bool:
    return _rows(text) is not None


def our_entry(text: str) -> dict[str, Any] | None:
    rows = _rows(text)
    entry = next(filter(None, map(_entry, rows.value if rows else ())), None)
    if entry:
        return yaml.safe_load(yaml.serialize(entry))
    return None


def _rows(text: str) -> yaml.SequenceNode | None:
    try:
        node = yaml.compose(text, yaml.SafeLoader)  # Composing runs no tag, so DSH's `!!js` is no trouble.
    except yaml.YAMLError as error:
        raise RuntendError(f"not valid YAML: {' '.join(str(error).split())}") from None
    if node is not None and not isinstance(node, yaml.SequenceNode):
        raise RuntendError("it must hold a list of patch rows")
    return node


def _field(node: yaml.Node, name: str) -> Any:
    if isinstance(node, yaml.MappingNode):
        pairs = node.value
    else:
        pairs = ()
    return next((value for key, value in pairs if key.value == name), None)


def _entry(row: yaml.Node) -> yaml.Node | None:
    inserted = _field(row, "insert")
    if isinstance(inserted, yaml.SequenceNode) and len(inserted.value) == 1:
        entry: yaml.Node = inserted.value[0]
        if (name := _field(entry, "id")) and name.value == ROW_ID:
            return entry
    return None
