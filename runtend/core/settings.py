"""Every setting, with its default and its bounds."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from runtend.core.events import Mode


def _compiles(pattern: str) -> str:
    try:
        matches_nothing = re.compile(pattern).fullmatch("")
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None
    if matches_nothing:
        raise ValueError("the pattern matches empty text")
    return pattern


def _redis_scheme(url: str) -> str:
    if not url.startswith(("redis://", "rediss://")):
        raise ValueError("it must start with redis:// or rediss://")
    return url


ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class WatchSettings(Section):
    first_check_s: float = Field(default=10, gt=0, le=600)


class RedactSettings(Section):
    patterns: tuple[Annotated[str, AfterValidator(_compiles)], ...] = ()


class LinkSettings(Section):
    spool_mb: int = Field(default=32, ge=2, le=4096)


class LocalSettings(Section):
    idle_exit_s: float = Field(default=600, gt=0)


class Settings(Section):
    mode: Annotated[Mode, ANY_CASE] = "observe"
    redis_url: Annotated[str, AfterValidator(_redis_scheme)] | None = Field(default=None, repr=False)
    record_path: Path | None = None
    watch: WatchSettings = WatchSettings()
    redact: RedactSettings = RedactSettings()
    link: LinkSettings = LinkSettings()
    local: LocalSettings = LocalSettings()
