"""Says once when the monitor is out of reach, and once when it is back. The monitor cannot say so itself."""

import random
import time
from collections.abc import Callable

from runtend.errors import RefusedError
from runtend.protocol.events import BEHIND_AFTER_S

TELL_AFTER_S = 15
CAUGHT_UP_S = 2
SHORTEST_RETRY_S = 0.05
LONGEST_RETRY_S = 5
RETRY_SHARE = 0.05  # A retry waits for this share of the outage so far.


class Contact:
    def __init__(self, tell: Callable[[str], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._tell = tell
        self._clock = clock
        self._failing_since: float | None = None
        self._told = False
        self._lagging = False
        self.problem: Exception | None = None

    def worked(self) -> None:
        if self._told:
            self._tell("contact with the monitor is back; catching up")
        self._failing_since = None
        self._told = False
        self.problem = None

    def heard_of_lag(self, behind_s: float) -> None:
        """Say when the monitor's workers fall behind, which they cannot say themselves, and when they catch up."""
        if behind_s > BEHIND_AFTER_S and not self._lagging:
            self._lagging = True
            self._tell("the monitor's workers are not reading, so nothing is being checked; try `runtend doctor`")
        elif behind_s < CAUGHT_UP_S and self._lagging:
            self._lagging = False
            self._tell("the monitor's workers are reading again")

    def failed(self, error: Exception) -> float:
        """Return the seconds to wait: short while a monitor starts, longer through an outage."""
        self.problem = error
        self._failing_since = self._failing_since or self._clock()
        failing_s = self._clock() - self._failing_since
        if not self._told and (failing_s >= TELL_AFTER_S or isinstance(error, RefusedError)):
            self._told = True
            self._tell(f"jobs go on, but are not being checked: {error}")

        wait_s = min(max(failing_s * RETRY_SHARE, SHORTEST_RETRY_S), LONGEST_RETRY_S)
        return wait_s * random.uniform(0.7, 1)  # Otherwise a team's links would all come back at once.
