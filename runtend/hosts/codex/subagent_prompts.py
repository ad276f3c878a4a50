"""The prompts of a session's subagents. Codex gives each subagent a sidecar of its own, and only after a first step.

The daemon subscribes every client to every new subagent, whichever session it belongs to.
"""

import threading
from collections.abc import Callable
from typing import Any

from runtend.hosts.codex.prompts import CodexPrompt, DaemonPrompts


class SubagentPrompts:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._prompts: dict[str, DaemonPrompts] = {}  # By thread, for as long as its turn lasts.
        self._is_ours: dict[str, bool] = {}

    def requested(self, number: object, method: str, about: dict[str, Any]) -> None:
        self._prompts_of(about["threadId"]).requested(number, method, about)

    def notified(self, method: str, about: dict[str, Any]) -> None:
        thread = about["threadId"]
        if method in ("turn/completed", "thread/closed"):
            with self._lock:
                self._prompts.pop(thread, None)
                self._is_ours.pop(thread, None)
        elif method == "item/started" or thread in self._prompts:
            self._prompts_of(thread).notified(method, about)

    def sort_out(self, is_ours: Callable[[str], bool]) -> None:
        """Find out whose each thread is, once it has a prompt."""
        for thread in self._shown().keys() - self._is_ours.keys():
            self._is_ours[thread] = is_ours(thread)

    def standing(self) -> dict[str, CodexPrompt]:
        return {thread: prompt for thread, prompt in self._shown().items() if self._is_ours.get(thread)}

    def forget(self) -> None:
        with self._lock:
            self._prompts = {}

    def _prompts_of(self, thread: str) -> DaemonPrompts:
        with self._lock:
            return self._prompts.setdefault(thread, DaemonPrompts())

    def _shown(self) -> dict[str, CodexPrompt]:
        with self._lock:
            latest = {thread: prompts.shown for thread, prompts in self._prompts.items()}
        return {thread: prompt for thread, prompt in latest.items() if prompt}
