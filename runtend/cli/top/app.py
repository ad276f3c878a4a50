"""Joins the board to the terminal, the keys and the monitor.

prompt_toolkit drives the terminal. It comes with Celery anyway, and idles at half of Textual's CPU.
"""

import asyncio
import signal
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TypeVar

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import Layout, UIContent, UIControl, Window

from runtend.cli.status.leftovers import Leftovers
from runtend.cli.top import actions, tmux
from runtend.cli.top.board import Board, Detail
from runtend.cli.top.screen import draw
from runtend.errors import RuntendError
from runtend.link.connection.client import Client
from runtend.protocol.client import MonitorApi
from runtend.protocol.wording.rows import ListRow

Result = TypeVar("Result")

REFRESH_S = 2
SLOWEST_REFRESH_S = 6
CORE_SHARE = 0.007  # A screen that is full of changing rows is refreshed less often, to cost no more than this.
SILENT_AFTER_S = 3
NOTICE_S = 6
ESCAPE_WAIT_S = 0.05  # For the rest of an arrow key's code.
PAGE = 10
ALL_THE_WAY = 1_000_000


class Canvas(UIControl):
    def __init__(self, board: Board, monitor: str) -> None:
        self._board = board
        self._monitor = monitor

    def create_content(self, width: int, height: int) -> UIContent:
        lines = draw(self._board, self._monitor, width, height)
        return UIContent(lambda number: [*lines[number]], line_count=len(lines), show_cursor=False)


class Top:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._board = Board()
        self._leftovers = Leftovers()
        self._refresh_now = asyncio.Event()
        self._notice_ends_at = 0.0

        size_poll_s = None
        if sys.platform == "win32":  # Elsewhere a signal tells of a new size.
            size_poll_s = 0.5
        self._app: Application[None] = Application(
            Layout(Window(Canvas(self._board, client.target.name))),
            key_bindings=self._keys(),
            full_screen=True,
            terminal_size_polling_interval=size_poll_s,
        )
        self._app.ttimeoutlen = ESCAPE_WAIT_S

    def run(self) -> None:
        with suppress(EOFError):  # The terminal has gone.
            self._app.run(pre_run=self._begin)

    def _begin(self) -> None:
        if sys.platform != "win32":  # To die at once would leave the terminal raw.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._quit)
        refreshing = self._app.create_background_task(self._keep_fresh())
        refreshing.add_done_callback(lambda _: self._quit())  # After a bug, a frozen list must not pass for a live one.

    # The keys.

    def _keys(self) -> KeyBindings:
        move = self._board.move
        meanings: dict[tuple[str, ...], Callable[[], None]] = {
            ("up", "k"): partial(move, -1),
            ("down", "j"): partial(move, 1),
            ("pageup",): partial(move, -PAGE),
            ("pagedown", " "): partial(move, PAGE),
            ("home", "g"): partial(move, -ALL_THE_WAY),
            ("end", "G"): partial(move, ALL_THE_WAY),
            ("enter",): self._toggle_detail,
            ("escape", "left"): self._close_detail,
            ("m",): partial(self._start, partial(self._ask, actions.toggle_mute)),
            ("s",): partial(self._start, partial(self._ask, actions.mark_seen)),
            ("t",): partial(self._start, self._jump),
            ("c-l",): lambda: self._app.renderer.clear(),
            ("c-z",): lambda: self._app.suspend_to_background(),
            ("q", "c-c"): self._quit,
        }
        bindings = KeyBindings()
        for keys, meaning in meanings.items():
            for key in keys:
                bindings.add(key, eager=True)(self._handler(meaning))
        return bindings

    def _handler(self, meaning: Callable[[], None]) -> Callable[[KeyPressEvent], None]:
        def handle(_: KeyPressEvent) -> None:
            self._board.notice = ""
            self._board.last_key_at = time.time()
            meaning()

        return handle

    def _quit(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()

    def _toggle_detail(self) -> None:
        board = self._board
        if board.detail:
            self._close_detail()
        elif board.selected:
            board.detail = Detail(board.selected)
            self._refresh_now.set()

    def _close_detail(self) -> None:
        self._board.detail = None

    def _start(self, action: Callable[[ListRow], Coroutine[None, None, str]]) -> None:
        """Act on the selected row, while the keys go on working."""
        row = self._board.selected
        if row:
            self._app.create_background_task(self._tell_outcome(action(row)))

    async def _tell_outcome(self, action: Coroutine[None, None, str]) -> None:
        try:
            self._board.notice = await action
        except RuntendError as error:
            self._board.notice = str(error)
        self._notice_ends_at = time.monotonic() + NOTICE_S
        self._refresh_now.set()
        self._app.invalidate()

    async def _ask(self, action: Callable[[MonitorApi, ListRow], str], row: ListRow) -> str:
        if self._board.blind:
            return "The monitor does not answer, so nothing was changed."
        return await _in_a_thread(partial(action, self._client, row))

    async def _jump(self, row: ListRow) -> str:
        pane = await _in_a_thread(partial(tmux.find_pane, row.listed, self._board.everything))
        if pane.is_on_our_server:
            await _in_a_thread(partial(tmux.switch_to, pane))
        else:
            async with in_terminal():
                await _in_a_thread(partial(tmux.attach_to, pane))
        return ""

    # The monitor.

    async def _keep_fresh(self) -> None:
        pause_s: float = REFRESH_S
        while True:
            cpu_before_s = time.process_time()
            self._refresh_now.clear()
            await self._refresh()
            if time.monotonic() > self._notice_ends_at:
                self._board.notice = ""
            self._app.invalidate()

            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._refresh_now.wait(), pause_s)
            cost_s = time.process_time() - cpu_before_s
            pause_s = min(max(cost_s / CORE_SHARE, REFRESH_S), SLOWEST_REFRESH_S)

    async def _refresh(self) -> None:
        board = self._board
        board.leftovers = await _in_a_thread(self._leftovers.now)
        try:
            board.hear(await self._answer(self._client.glance), time.time())
        except (RuntendError, OSError) as error:
            board.blind = str(error)
            return

        detail = board.detail
        if detail:
            try:
                detail.text = await self._answer(partial(actions.describe, self._client, detail.row))
            except (RuntendError, OSError) as error:
                detail.text = str(error)

    async def _answer(self, call: Callable[[], Result]) -> Result:
        """Return the monitor's answer. The screen turns grey long before the call gives up."""
        answer = _in_a_thread(call)
        done, _ = await asyncio.wait([answer], timeout=SILENT_AFTER_S)
        if not done:
            self._board.blind = self._board.blind or f"waiting for {self._client.target.name}"
            self._app.invalidate()
        return await answer


def _in_a_thread(call: Callable[[], Result]) -> "asyncio.Future[Result]":
    """Unlike asyncio's own threads, this one does not hold up the exit while a monitor hangs."""
    future: Future[Result] = Future()

    def run() -> None:
        future.set_running_or_notify_cancel()
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
