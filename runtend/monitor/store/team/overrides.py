"""What the settings page has changed, for the team and for each member."""

import json
import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from runtend.monitor.changeable import overridden
from runtend.monitor.store import keys
from runtend.monitor.store.codec import load_preferences
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.refs import EVERY_SESSION
from runtend.protocol.overrides import Preferences
from runtend.protocol.settings import Settings

log = logging.getLogger(__name__)


class _Applied(NamedTuple):
    """The last result of applying changes. It is kept because to validate the settings is slow."""

    base: Settings
    changes: dict[str, Any]
    result: Settings


class Overrides:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis

    def team(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._redis.hgetall(keys.SETTINGS).items()}

    def change(self, decide: Callable[[], Mapping[str, Any]]) -> None:
        """Store the changes that `decide` returns, where None takes one back.

        It is called again if someone else changes the settings first.
        """

        def write(pipeline: Any) -> None:
            changes = decide()
            pipeline.multi()
            for name, value in changes.items():
                if value is None:
                    pipeline.hdel(keys.SETTINGS, name)
                else:
                    pipeline.hset(keys.SETTINGS, name, json.dumps(value))
            pipeline.publish(keys.CHANGES, EVERY_SESSION)

        self._redis.transaction(write, keys.SETTINGS)

    def preferences(self, user: str) -> Preferences:
        return load_preferences(self._redis.get(keys.PREFERENCES + user))

    def set_preferences(self, user: str, preferences: Preferences) -> None:
        self._redis.set(keys.PREFERENCES + user, preferences.model_dump_json())
        self._redis.publish(keys.CHANGES, EVERY_SESSION)

    def over(self, base: Callable[[], Settings]) -> Callable[[], Settings]:
        """Return a function that gives the settings in force: those of `base`, with the team's changes."""
        latest: _Applied | None = None

        def in_force() -> Settings:
            nonlocal latest
            settings = base()
            changes = self.team()
            if not latest or latest.base is not settings or latest.changes != changes:
                latest = _Applied(settings, changes, _apply(settings, changes))
            return latest.result

        return in_force


def _apply(settings: Settings, changes: dict[str, Any]) -> Settings:
    if not changes:
        return settings
    try:
        return overridden(settings, changes)
    except ValidationError:
        log.warning("ignoring the settings page: one of its values is no longer allowed")
        return settings
