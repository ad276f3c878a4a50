"""Finds the output that an id means: on this machine, which needs no monitor, or else as far as the monitor has it."""

import os
import time
from pathlib import Path

from runtend.cli.logs.printer import Printer, Selection, note
from runtend.cli.status.ids import only_id
from runtend.errors import RuntendError
from runtend.link.kept.about import About
from runtend.link.kept.output import KeptOutput
from runtend.link.kept.store import KeptStore
from runtend.link.privacy import person_may_read
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from runtend.system.waiting import wait_until
from runtend.text.display import brief
from runtend.text.secrets import Redactor

FOLLOW_EVERY_S = 0.1
FINISHED_WITHIN_S = 20
LINK_STARTS_WITHIN_S = 2  # `run` prints a watch's id before its link has started.


def show_logs(name: str, selection: Selection) -> None:
    home = Home.from_environment()
    settings = load_settings(home)
    store = KeptStore(home)
    store.sweep(settings.keep)

    about = _kept_here(store, name)
    if about:
        _show_kept(store, about, settings, selection)
        return

    from runtend.cli.logs.from_monitor import ask_the_monitor, show_last_lines  # What is kept here needs no client.

    watch = ask_the_monitor(name)
    if not watch:
        wait_until(lambda: store.get(name), LINK_STARTS_WITHIN_S)
    about = store.get(name)
    if about:
        _show_kept(store, about, settings, selection)
    elif watch:
        show_last_lines(watch, selection)
    else:
        raise RuntendError(f"you have no watch called {name!r}; `runtend status` lists them")


def _kept_here(store: KeptStore, name: str) -> About | None:
    """Return the output with that id, or else the latest of the session with it. The start of an id is enough."""
    about = store.get(name) or store.get(only_id(store.ids(), name) or "")
    if about:
        return about
    outputs = store.of_session(name) or store.of_session(only_id(store.sessions(), name) or "")
    if not outputs:
        return None
    latest = outputs[-1]
    note(f"this is that session's latest output, {latest.id}: {brief(latest.command, 200)}")
    return latest


def _show_kept(store: KeptStore, about: About, settings: Settings, selection: Selection) -> None:
    def may_read(path: Path) -> bool:
        return person_may_read(path, settings.link)

    about = store.once_finished(about, FINISHED_WITHIN_S)
    output = KeptOutput(store, about, Redactor(settings.redact.patterns, os.environ), may_read)
    printer = Printer(selection)
    goes_on = output.goes_on() and selection.follows
    printer.show_so_far(output.parts(), is_all=not goes_on)
    while goes_on:
        time.sleep(FOLLOW_EVERY_S)
        goes_on = output.goes_on()
        printer.show_new(output.parts(), is_all=not goes_on)

    printer.finish()
    if output.about.shortfall:
        note(f"{about.id}: {output.about.shortfall}")
