"""Plans each session's tool surface, and answers its discovery tools."""

from collections import defaultdict
from typing import Any

from runtend.hosts.dsh.surface.cache import SurfaceCache
from runtend.hosts.dsh.surface.plan import plan
from runtend.hosts.dsh.surface.search import search
from runtend.hosts.dsh.surface.signals import History
from runtend.link.bridge.protocol import PlanWanted
from runtend.link.tools.specs import DevToolSearch


class Surfaces:
    def __init__(self, cache: SurfaceCache) -> None:
        self.cache = cache
        self._histories: defaultdict[str, History] = defaultdict(History)

    def plan(self, wanted: PlanWanted) -> dict[str, Any] | None:
        settings = self.cache.settings()
        history = self._histories[wanted.session]
        for signal in wanted.signals:
            history.hear(signal, wanted.host.tools, settings)
        planned = plan(wanted.host, history, settings)
        if planned:
            return planned.model_dump()
        return None

    def forget(self, session: str) -> None:
        self._histories.pop(session, None)


def dev_tool_search(asked: DevToolSearch, catalogue: dict[str, str]) -> str:
    """The unlocking itself follows from this call being in the session's log."""
    known, unknown = ([name for name in asked.unlock if (name in catalogue) == there] for there in (True, False))
    parts = [f"Unlocked from your next step on: {', '.join(known)}."] * bool(known)
    parts += [f"No such tool: {', '.join(unknown)}."] * bool(unknown)
    if asked.query or not known:
        parts += [search(asked.query, catalogue), "To use one, call this again with its name in `unlock`."]
    return "\n".join(parts)
