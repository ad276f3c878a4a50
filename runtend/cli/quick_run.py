"""Starts `runtend run` without typer, whose import would take longer than all the rest."""

from collections.abc import Callable, Sequence
from typing import Any

from runtend.cli import values
from runtend.hosts.terminal.relay.order import Options, Order
from runtend.hosts.terminal.relay.system import run

FLAGS = {
    "--notify": ("notify", True),
    "--allow-stop": ("allow_stop", True),
    "--service": ("service", True),
    "--no-service": ("service", False),
}
WITH_A_VALUE: dict[str, tuple[str, Callable[[str], object]]] = {
    "--purpose": ("purpose", str),
    "--log": ("logs", str),
    "--quiet-for": ("quiet_for_s", values.duration),
    "--success": ("success", values.pattern),
    "--session": ("session", values.session),
    "--encoding": ("encoding", values.encoding),
}


def run_if_plain(arguments: Sequence[str]) -> None:
    """Returns only if something is wrong or help is wanted. typer then says what."""
    try:
        order = parse(arguments)
    except ValueError:
        return
    run(order)


def parse(arguments: Sequence[str]) -> Order:
    words = list(arguments)
    chosen: dict[str, Any] = {}
    while words and words[0].startswith("-"):
        word = words.pop(0)
        if word == "--":
            break
        if word in FLAGS:
            field, value = FLAGS[word]
            chosen[field] = value
        else:
            _take_value(word, words, chosen)
    if not words:
        raise ValueError("no command")
    if "logs" in chosen:
        chosen["logs"] = values.logs(chosen["logs"])
    return Order.new(words, Options(**chosen))


def _take_value(word: str, following: list[str], chosen: dict[str, Any]) -> None:
    option, joined, text = word.partition("=")
    if option not in WITH_A_VALUE or not (joined or following):
        raise ValueError(f"{option} is unknown, or lacks its value")
    field, read = WITH_A_VALUE[option]
    value = read(text if joined else following.pop(0))
    if field == "logs":
        chosen.setdefault(field, []).append(value)
    else:
        chosen[field] = value
