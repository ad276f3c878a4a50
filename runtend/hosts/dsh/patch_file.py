"""Adds our row to DSH's list of patches, and takes it out, without changing any other character of the file."""

import json
from typing import Any

import yaml

from runtend.errors import RuntendError

ROW_ID = "runtend"


def with_row(text: str, plugin: str, config: dict[str, Any]) -> str:
    """Return the text with our row first in the list, so that the user's own rows can override it."""
    text = without_row(text)
    row = json.dumps({"insert": [{"id": ROW_ID, "name": plugin, "config": config}]}, ensure_ascii=False)
    newline = "\n"
    if "\r\n" in text:
        newline = "\r\n"

    rows = _rows(text)
    if not rows:
        if text.strip() and not text.endswith(newline):
            text += newline
        return f"{text}- {row}{newline}"

    start = rows.start_mark.index
    if rows.flow_style:
        if rows.value:
            row += ", "
        after_bracket = start + 1
        return text[:after_bracket] + row + text[after_bracket:]
    indent = " " * rows.start_mark.column
    return f"{text[:start]}- {row}{newline}{indent}{text[start:]}"


def without_row(text: str) -> str:
    rows = _rows(text)
    row = _our_row(rows)
    if not rows or not row:
        return text
    before = text[: row.start_mark.index]
    after = text[row.end_mark.index :]

    if rows.flow_style:
        if after.lstrip().startswith(","):
            after = after.lstrip().removeprefix(",").removeprefix(" ")
        return before + after

    if row.flow_style:  # It is as `with_row` wrote it, so its line's end and the next row's indent go too.
        indent = " " * rows.start_mark.column
        after = after.partition("\n")[2].removeprefix(indent)
    dash = before.rindex("-")
    return before[:dash] + after


def is_list(text: str) -> bool:
    return _rows(text) is not None


def our_entry(text: str) -> dict[str, Any] | None:
    """Return what our row inserts: the plugin's `name` and its `config`."""
    row = _our_row(_rows(text))
    if not row:
        return None
    entry: dict[str, Any] = yaml.safe_load(yaml.serialize(_only_entry(row)))
    return entry


def _rows(text: str) -> yaml.SequenceNode | None:
    try:
        node = yaml.compose(text, yaml.SafeLoader)  # Composing runs no tag, so DSH's `!!js` is no trouble.
    except yaml.YAMLError as error:
        in_one_line = " ".join(str(error).split())
        raise RuntendError(f"not valid YAML: {in_one_line}") from None
    if node is not None and not isinstance(node, yaml.SequenceNode):
        raise RuntendError("it must hold a list of patch rows")
    return node


def _our_row(rows: yaml.SequenceNode | None) -> Any:
    if not rows:
        return None
    for row in rows.value:
        name = _field(_only_entry(row), "id")
        if name and name.value == ROW_ID:
            return row
    return None


def _only_entry(row: yaml.Node) -> Any:
    """Return what the row inserts, if that is exactly one entry."""
    inserted = _field(row, "insert")
    if isinstance(inserted, yaml.SequenceNode) and len(inserted.value) == 1:
        return inserted.value[0]
    return None


def _field(node: yaml.Node | None, name: str) -> Any:
    if not isinstance(node, yaml.MappingNode):
        return None
    for key, value in node.value:
        if key.value == name:
            return value
    return None
