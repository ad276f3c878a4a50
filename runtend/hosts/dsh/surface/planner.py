"""Keeps each session's history, from which its tool surface is planned."""

from collections import defaultdict

from runtend.hosts.dsh.protocol import PlanWanted
from runtend.hosts.dsh.surface.plan import Plan, plan
from runtend.hosts.dsh.surface.signals import History
from runtend.protocol.settings import SurfaceSettings


class Planner:
    def __init__(self) -> None:
        self._histories: defaultdict[str, History] = defaultdict(History)

    def plan(self, wanted: PlanWanted, settings: SurfaceSettings) -> Plan | None:
        history = self._histories[wanted.session]
        for signal in wanted.signals:
            history.hear(signal, wanted.host.tools, settings)
        return plan(wanted.host, history, settings)

    def forget(self, session: str) -> None:
        self._histories.pop(session, None)
