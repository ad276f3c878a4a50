"""What job rules and session rules have in common: a name, settings of their own, and words for the settings page."""

from typing import ClassVar, Generic, TypeVar

from pydantic import Field

from runtend.protocol.setting_types import Section
from runtend.protocol.settings import SectionWithRules


class RuleSettings(Section):
    """The switch that every rule has. A subclass gives each further field a description, for the settings page."""

    enabled: bool = True


class RepeatSettings(RuleSettings):
    times: int = Field(ge=2, le=20, description="How many times it takes")


S = TypeVar("S", bound=RuleSettings)


class NamedRule(Generic[S]):
    """A rule of either engine, as the settings and their page see it."""

    NAME: ClassVar[str]  # Its settings are `watch.NAME` for a job rule, and `supervisor.NAME` for a session rule.
    FINDS: ClassVar[str]  # For the settings page, where it follows "Report" or "Steer on".
    DEFAULTS: S

    @classmethod
    def settings_in(cls, section: SectionWithRules) -> S:
        """Return this rule's defaults, with whatever the section changes. A bad value raises `ValidationError`."""
        if cls.NAME not in section.rule_changes:
            return cls.DEFAULTS

        given = section.rule_changes[cls.NAME]
        if isinstance(given, dict):
            given = vars(cls.DEFAULTS) | given
        return cls.DEFAULTS.model_validate(given)
