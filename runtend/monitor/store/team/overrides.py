"""What the settings page has changed."""

import json
import logging
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from runtend.monitor.changeable import overridden
from runtend.monitor.store import keys
from runtend.monitor.store.codec import load_preferences
from runtend.monitor.store.connection.backend import Backend
from runtend.protocol.overrides import Preferences
from runtend.protocol.settings import Settings

log = logging.getLogger(__name__)


class Overrides:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis

    def team(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._redis.hgetall(keys.SETTINGS).items()}

    def change(self, decide: Callable[[], Mapping[str, Any]]) -> None:
        """`decide` gives the changes, where None takes one back. It is asked again if another change gets in first."""

        def write(pipeline: Any) -> None:
            changes = decide()
            pipeline.multi()
            for name, value in changes.items():
                if value is None:
                    pipeline.hdel(keys.SETTINGS, name)
                else:
                    pipeline.hset(keys.SETTINGS, name, json.dumps(value))
            pipeline.publish(keys.CHANGES, "/")

        self._redis.transaction(write, keys.SETTINGS)

    def preferences(self, user: str) -> Preferences:
        return load_preferences(self._redis.get(keys.PREFERENCES + user))

    def set_preferences(self, user: str, preferences: Preferences) -> None:
        self._redis.set(keys.PREFERENCES + user, preferences.model_dump_json())
        self._redis.publish(keys.CHANGES, "/")

    def over(self, base: Callable[[], Settings]) -> Callable[[], Settings]:
        """The settings in force, as they change."""
        latest: tuple[Settings, dict[str, Any], Settings] | None = None

        def in_force() -> Settings:
            nonlocal latest
            settings = base()
            changes = self.team()
            if not latest or latest[0] is not settings or latest[1] != changes:
                try:
                    latest = settings, changes, overridden(settings, changes) if changes else settings
                except ValidationError:
                    log.warning("ignoring the settings page: one of its values is no longer allowed")
                    latest = settings, changes, settings
            return latest[2]

        return in_force
