"""Prints an answer of the monitor's, for a person or for a program."""

import json
from collections.abc import Callable
from typing import TypeVar

import typer

from runtend.protocol import model

Answer = TypeVar("Answer")


def show(answer: Answer, describe: Callable[[Answer], str], as_json: bool) -> None:
    """Print the answer as the monitor sent it, or else in words."""
    if as_json:
        print(json.dumps(model.as_json(answer), indent=2))
    else:
        typer.echo(describe(answer))  # It drops the colours unless this is a terminal.
