"""Compares what a release answered with what today's code answers."""

WORDING = {"health_detail", "held_back", "findings"}  # The last is what today's rules make of the session.
MOVING = {"now", "next_check_at", "checks", "checks_made", "cooldown_s", "health"}  # These change with the clock.


def lost(then, now, place="", passing=WORDING | MOVING):
    """Return what `then` has that `now` lacks, apart from the fields in `passing`. A later release may add more."""
    if isinstance(then, dict) and isinstance(now, dict):
        losses = [f"{place}.{name} is gone" for name in then.keys() - now.keys()]
        for name in (then.keys() & now.keys()) - passing:
            losses += lost(then[name], now[name], f"{place}.{name}", passing)
        return losses

    if isinstance(then, list) and isinstance(now, list) and len(now) >= len(then):
        losses = []
        for old in then:  # The order may differ, so each item is compared with the one that is most like it.
            losses += min((lost(old, new, f"{place}[]", passing) for new in now), key=len)
        return losses

    if then == now:
        return []
    return [f"{place} was {then!r}, and is {now!r}"]
