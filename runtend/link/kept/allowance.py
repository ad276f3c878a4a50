"""How long a keeper must rest, since masking may take the processor from the job."""

BURST_S = 1.0  # It may work for this long at full speed, and after that gets a share of one core.
USUAL_SHARE = 0.1
SHARE_IN_A_FLOOD = 0.03  # It cannot all be kept anyway, and the job needs the processor most now.


class WorkAllowance:
    def __init__(self, now: float, worked_s: float) -> None:
        """`worked_s` is the processor time that the keeper's thread has taken so far."""
        self._at = now
        self._worked_s = worked_s
        self._allowance_s = BURST_S

    def rest_s(self, now: float, worked_s: float, *, in_a_flood: bool) -> float:
        share = USUAL_SHARE
        most_s = BURST_S
        if in_a_flood:
            share = SHARE_IN_A_FLOOD
            most_s = 0

        self._allowance_s = min(self._allowance_s + share * (now - self._at), most_s)
        self._allowance_s -= worked_s - self._worked_s
        self._at = now
        self._worked_s = worked_s
        return max(-self._allowance_s / share, 0)
