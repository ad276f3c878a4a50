"""Decides when a link in the background gives up, since nobody is there to press Ctrl-C."""

from dataclasses import dataclass

from runtend.protocol.checks import ABANDON_AFTER_S
from runtend.protocol.events import Seconds
from runtend.text.display import duration

REFUSED_FOR_S = 600  # Its token was fixed when it started, so only a monitor that is being restored may relent.


@dataclass(frozen=True)
class LinkSituation:
    has_home: bool = True
    refused: bool = False  # The monitor does not take its token.
    in_contact: bool = True
    job_in_sight: bool = True


class GivingUp:
    def __init__(self, now: Seconds) -> None:
        self._accepted_at = now
        self._in_contact_at = now
        self._job_seen_at = now

    def reason(self, situation: LinkSituation, now: Seconds) -> str | None:
        """Return why the link should give up now, if it should. `now` must stand still while the machine sleeps."""
        if not situation.refused:
            self._accepted_at = now
        if situation.in_contact:
            self._in_contact_at = now
        if situation.job_in_sight:
            self._job_seen_at = now

        if not situation.has_home:
            return "runtend's home folder has been deleted"
        if now - self._accepted_at >= REFUSED_FOR_S:
            return "the monitor refuses its token"
        if now - self._in_contact_at >= ABANDON_AFTER_S:
            return f"the monitor has been out of reach for {duration(ABANDON_AFTER_S)}"
        if now - self._job_seen_at >= ABANDON_AFTER_S:
            return f"there has been no sign of the job for {duration(ABANDON_AFTER_S)}"
        return None
