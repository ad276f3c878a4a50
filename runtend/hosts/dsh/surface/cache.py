"""The member's tool-surface settings, kept on this machine so that no model request waits on the network."""

from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError

from runtend.link.connection.target import Target
from runtend.protocol.overrides import SurfaceChoices
from runtend.protocol.settings import Settings, SurfaceSettings
from runtend.system.home import write_private


class SurfaceCache:
    def __init__(self, target: Target, local_settings: Callable[[], Settings]) -> None:
        self._file = target.spools / "surface.json"
        if target.local:
            self._local_settings = local_settings
        else:
            self._local_settings = None
        self._choices = SurfaceChoices(team={}, changes={})
        self._latest: tuple[object, object, SurfaceSettings] = None, None, SurfaceSettings()
        with suppress(OSError, ValidationError):
            self._choices = SurfaceChoices.model_validate_json(self._file.read_bytes())

    @property
    def mark(self) -> str:
        return self._choices.mark

    def keep(self, choices: SurfaceChoices) -> None:
        self._choices = choices
        write_private(self._file, choices.model_dump_json())

    def settings(self) -> SurfaceSettings:
        # The local monitor's file is our own, and is here before that monitor has started.
        choices = self._choices
        if self._local_settings:
            local = self._local_settings()
        else:
            local = None
        if self._latest[0] is not choices or self._latest[1] is not local:
            known = {name: value for name, value in choices.team.items() if name in SurfaceSettings.model_fields}
            try:
                base = local or Settings.model_validate({"surface": known})
                surface = choices.applied_to(base.surface)
            except ValidationError:  # A later release's, which this link cannot follow.
                surface = SurfaceSettings()
            self._latest = choices, local, surface
        return self._latest[2]
