"""Turns the prompts that stand at each look into news of what has changed."""

from runtend.hosts.codex.prompts import CodexPrompt
from runtend.link.sessions.raw_events import RawNeeds

OWN = ""  # Stands for the session itself, among the ids of its subagents.


class Telling:
    def __init__(self) -> None:
        self._told: dict[str, CodexPrompt] = {}
        self._during: object = None

    def news(self, standing: dict[str, CodexPrompt], during: object) -> list[RawNeeds]:
        """`during` changes whenever the transcript has itself ended or replaced the session's own need."""
        if during != self._during:
            self._during = during
            self._told.pop(OWN, None)

        ended = [who for who, prompt in self._told.items() if standing.get(who) is not prompt]
        begun = [who for who, prompt in standing.items() if self._told.get(who) is not prompt]
        self._told = dict(standing)

        news = [RawNeeds(needs=None, subagent=who or None) for who in ended]
        return news + [standing[who].need.model_copy(update={"subagent": who or None}) for who in begun]
