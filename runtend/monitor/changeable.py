"""The settings that an admin can change while the monitor runs, and applying such changes."""

from collections.abc import Mapping
from typing import Any

from runtend.detect.all_rules import check_rule_changes, rule_values
from runtend.protocol.overrides import is_of_a_family, leaves, set_by_name
from runtend.protocol.settings import Settings

# The starts of their names. Whatever decides where data goes, or whether a job may be stopped, is left out on purpose.
_CHANGEABLE = (
    "mode",
    "watch.first_check_s",
    "watch.stop_threshold",
    "judge.model",
    "judge.timeout_s",
    "judge.evidence_chars",
    "judge.calls_per_minute",
    "judge.daily_",
    "judge.user_daily_",
    "supervisor.",
    "memory.",
    "surface.",
    "escalation.unseen_after_s",
    "escalation.open_after_s",
    "escalation.needs_you_s",
    "escalation.lost_after_s",
    "escalation.notify_over_s",
)
_READ_BY_THE_LINK = "supervisor.halt"  # From its own machine, so a change here would do nothing.


def changeable(settings: Settings) -> dict[str, Any]:
    """Return the value of each changeable setting, by its dotted name. Every rule's settings are among them."""
    values = {}
    for name, value in leaves(settings):
        if name.startswith(_CHANGEABLE) and name != _READ_BY_THE_LINK:
            values[name] = value
    values.update(rule_values(settings))
    return values


def overridden(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """Return the settings with these changes, or raise `ValidationError`.

    A name that cannot be changed is passed over, such as a stored one of a rule that no longer exists.
    """
    values = settings.model_dump(exclude={"signatures"})
    values["signatures"] = settings.signatures  # A dump would lose which of their fields the user has set.

    allowed = changeable(settings)
    for name, value in overrides.items():
        if name in allowed or is_of_a_family(name):
            set_by_name(values, name, value)

    changed = Settings.model_validate(values)
    check_rule_changes(changed)
    return changed
