"""Starts `runtend run` without typer, whose import would take longer than all the rest."""

from collections.abc import Callable, Sequence
from typing import Any

from runtend.cli import values
from runtend.hosts.terminal.relay.order import Options, RunOrder
from runtend.hosts.terminal.relay.system import run
from runtend.link.sources import may_submit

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
    "--until": ("until", values.line_pattern),
    "--session": ("session", values.session),
    "--encoding": ("encoding", values.encoding),
}


def run_if_plain(arguments: Sequence[str]) -> None:
    """Run the job and exit. Return only if an argument is wrong or help is wanted, which is then left to typer."""
    try:
        order = parse(arguments)
    except ValueError:
        return
    run(order)


def parse(arguments: Sequence[str]) -> RunOrder:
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
    return RunOrder.new(words, Options(**chosen), may_submit=may_submit(" ".join(words)))


def _take_value(word: str, following: list[str], chosen: dict[str, Any]) -> None:
    """Read the option `word` into `chosen`. Its value comes after `=`, or is taken off `following`."""
    option, equals_sign, text = word.partition("=")
    if option not in WITH_A_VALUE:
        raise ValueError(f"{option} is unknown")
    if not equals_sign:
        if not following:
            raise ValueError(f"{option} lacks its value")
        text = following.pop(0)

    field, read = WITH_A_VALUE[option]
    value = read(text)
    if field == "logs":
        chosen.setdefault(field, []).append(value)
    else:
        chosen[field] = value
