"""The Python half of DSH's adapter. It does what only DSH needs, and hands the rest to the bridge."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable

from runtend.hosts.dsh.families import Families
from runtend.hosts.dsh.host import Dsh
from runtend.hosts.dsh.need_relay import NeedRelay
from runtend.hosts.dsh.needs import NeedReader
from runtend.hosts.dsh.protocol import (
    Examined,
    FromPlugin,
    Logged,
    NotHatched,
    PlanAnswer,
    PlanWanted,
    Recalled,
    ResultHeld,
    SurfaceSwitched,
    parse_line,
)
from runtend.hosts.dsh.surface.cache import SurfaceCache
from runtend.hosts.dsh.surface.planner import Planner
from runtend.hosts.dsh.tools.registry import DISCOVERY_TOOLS, DSH_TOOLS
from runtend.hosts.dsh.transcript import DshTranscript
from runtend.link.bridge.bridge import Bridge
from runtend.link.bridge.orders import WriteOrder
from runtend.link.bridge.protocol import Close, Happened, Open
from runtend.link.connection.client import Client
from runtend.link.processes.marks import ShellVariables
from runtend.link.sessions.raw_events import AnyRawEvent, RawMissed, RawNeeds
from runtend.protocol.events import Mode
from runtend.protocol.settings import Settings
from runtend.system.home import Home

log = logging.getLogger(__name__)


class DshAdapter:
    def __init__(
        self, mode: Mode | None, home: Home, settings: Callable[[], Settings], client: Client, write: WriteOrder
    ) -> None:
        self._write = write
        self._families = Families(home)
        self._surface = SurfaceCache(client.target, settings)
        self._surface_is_on: bool | None = None
        self._planner = Planner()
        self._transcripts: defaultdict[str, DshTranscript] = defaultdict(DshTranscript)
        tools = [*DSH_TOOLS, *DISCOVERY_TOOLS]
        variables = ShellVariables(Dsh.session_variable, Dsh.command_variable)
        self.bridge = Bridge(
            "dsh",
            mode,
            home,
            settings,
            client,
            write,
            host_tools=tools,
            choices_keeper=self._surface,
            variables=variables,
        )
        self._needs = NeedRelay(self._report)

    def start(self) -> None:
        self._announce_surface()
        self.bridge.start()

    def tick(self) -> None:
        self._announce_surface()
        self._needs.tick(time.monotonic())
        self.bridge.tick()

    def hear(self, line: bytes) -> None:
        """Act on one of the plugin's lines. This never raises."""
        try:
            message = parse_line(line)
        except (ValueError, RecursionError):
            log.exception("the plugin sent a line that is not understood")
            return

        try:
            self._dispatch(message)
        except Exception as error:  # One bad message must not cost every session its watches.
            self.bridge.impaired(error)

    def _dispatch(self, message: FromPlugin) -> None:
        match message:
            case Logged():
                self._hear_rows(message)
            case Recalled():
                self._recall(message)
            case PlanWanted():
                self._answer_with_plan(message)
            case ResultHeld():
                self._examine(message)
            case NotHatched():
                self._families.remove(message.session)
            case Open():
                hatched_by = self._families.parent(message.session)
                self.bridge.hear(message.model_copy(update={"started_by": hatched_by}))
            case Close():
                self._planner.forget(message.session)
                self._transcripts.pop(message.session, None)
                self._needs.forget(message.session)
                self.bridge.hear(message)
            case _:
                self.bridge.hear(message)

    def _hear_rows(self, logged: Logged) -> None:
        if not self.bridge.is_watching(logged.session):
            return
        events: list[AnyRawEvent] = []
        if logged.missed:
            events.append(RawMissed(count=logged.missed))
        for row in logged.rows:
            try:
                events += self._transcripts[logged.session].translate(row)
            except Exception:  # A newer DSH may have changed a row's form, which impairs no watch.
                log.exception("a row of a session's log is not understood")
                events.append(RawMissed(count=1))

        for event in events:
            if isinstance(event, RawNeeds):
                self._needs.hear(logged.session, event, time.monotonic())
            else:
                self._report(logged.session, event)

    def _recall(self, recalled: Recalled) -> None:
        """Say whether a prompt is open, since one may have opened or closed while there was no link."""
        reader = NeedReader()
        for row in recalled.rows:
            try:
                reader.read(row)
            except Exception:
                log.exception("a row of a session's log is not understood")
        # A failure may be old, in a session that its person has just opened. A new one's row is still to come.
        if reader.need.needs == "failed":
            return
        self._transcripts[recalled.session].needs = reader
        self._needs.report_now(recalled.session, reader.need)

    def _report(self, session: str, event: AnyRawEvent) -> None:
        self.bridge.hear(Happened(session=session, event=event))

    def _answer_with_plan(self, wanted: PlanWanted) -> None:
        plan = None
        if self.bridge.is_watching(wanted.session):
            plan = self._planner.plan(wanted, self._surface.settings())
        self._write(PlanAnswer(id=wanted.id, plan=plan))

    def _examine(self, held: ResultHeld) -> None:
        def answer() -> None:
            self._write(Examined(id=held.id))

        if not self.bridge.examine(held, answer):
            answer()

    def _announce_surface(self) -> None:
        enabled = self._surface.settings().enabled
        if enabled != self._surface_is_on:
            self._surface_is_on = enabled
            self._write(SurfaceSwitched(enabled=enabled))
