"""The member's tool-surface settings, kept on this machine so that no model request waits on the network."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from runtend.link.connection.target import Target
from runtend.protocol.overrides import SurfaceChoices
from runtend.protocol.settings import Settings, SurfaceSettings
from runtend.system.home import write_private

log = logging.getLogger(__name__)


class _Merged(NamedTuple):
    choices: SurfaceChoices
    local: SurfaceSettings | None
    result: SurfaceSettings


class SurfaceCache:
    """The link's `ChoicesKeeper`."""

    def __init__(self, target: Target, local_settings: Callable[[], Settings]) -> None:
        self._file = target.spools / "surface.json"
        self._monitor_is_local = target.local
        self._local_settings = local_settings
        self._latest: _Merged | None = None
        self._choices = SurfaceChoices(team={}, changes={})
        with suppress(OSError, ValidationError):  # The monitor's first answer then brings them.
            self._choices = SurfaceChoices.model_validate_json(self._file.read_bytes())

    @property
    def mark(self) -> str:
        return self._choices.mark

    def keep(self, choices: SurfaceChoices) -> None:
        self._choices = choices
        write_private(self._file, choices.model_dump_json())

    def settings(self) -> SurfaceSettings:
        """Return the monitor's settings with the page's changes. They are merged again only when one has changed."""
        choices = self._choices
        local = None
        if self._monitor_is_local:  # Its settings file is our own, and is here before that monitor has started.
            local = self._local_settings().surface

        latest = self._latest
        if not latest or latest.choices is not choices or latest.local is not local:
            latest = _Merged(choices, local, _merge(choices, local))
            self._latest = latest
        return latest.result


def _merge(choices: SurfaceChoices, local: SurfaceSettings | None) -> SurfaceSettings:
    try:
        return choices.applied_to(local or SurfaceSettings.model_validate(choices.team))
    except ValidationError:  # Bad settings must cost only the surface, and no watch.
        log.exception("the tool surface is off, since its settings are not valid")
        return SurfaceSettings()
