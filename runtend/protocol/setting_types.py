"""The kinds of value that settings take, each with a check that says what is wrong in a user's words."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, PlainSerializer, PlainValidator


class Section(BaseModel):
    # Validators are built on first use, which most sections never see: their defaults are constructed.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def _compiles(pattern: str) -> str:
    try:
        matches_empty_text = re.compile(pattern).fullmatch("")
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression ({error})") from None
    if matches_empty_text:
        raise ValueError("the pattern matches empty text")
    return pattern


def _scheme(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        if not url.startswith(schemes):
            raise ValueError(f"it must start with {' or '.join(schemes)}")
        return url

    return AfterValidator(check)


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name):
        raise ValueError("it must be the name of an environment variable, not the key itself")
    return name


def _absolute(folder: Path) -> Path:
    if not (folder.is_absolute() or str(folder).startswith("~")):
        raise ValueError("each folder must be absolute, or start with ~")
    return folder


def _budget(value: object) -> int | str:
    text = str(value).strip().lower().replace("_", "")
    if text == "unlimited":
        return text
    if text.isdecimal():
        return int(text)
    raise ValueError('it must be a whole number, or "unlimited"')


def _one_or_many(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


def _lower_case(value: object) -> object:
    if isinstance(value, str):
        return value.strip().lower()
    return value


def _is_re2(pattern: str) -> str:
    """Accept only a pattern that RE2 can match, which takes linear time whatever a job prints."""
    import re2  # Most commands never need it.

    options = re2.Options()
    options.log_errors = False
    try:
        matches_empty_text = re2.compile(pattern, options).search("")
    except re2.error as error:
        problem = error.args[0].decode(errors="replace")
        raise ValueError(f"not an RE2 pattern, which has no lookarounds or backreferences ({problem})") from None
    if matches_empty_text:
        raise ValueError("the pattern matches empty text")
    return pattern


Patterns = Annotated[tuple[Annotated[str, AfterValidator(_is_re2)], ...], BeforeValidator(_one_or_many)]
Folders = tuple[Annotated[Path, AfterValidator(_absolute)], ...]
Budget = Annotated[int | Literal["unlimited"], PlainValidator(_budget), PlainSerializer(lambda budget: budget)]
ANY_CASE = BeforeValidator(_lower_case)
Regexes = tuple[Annotated[str, AfterValidator(_compiles)], ...]
HttpUrl = Annotated[str, _scheme("http://", "https://")]
RedisUrl = Annotated[str, _scheme("redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://")]
VariableName = Annotated[str, AfterValidator(_variable_name)]
