"""Reads a row's time, in whichever usual form its host wrote it."""

from pydantic import TypeAdapter, ValidationError
from pydantic.types import AwareDatetime, NaiveDatetime

from runtend.protocol.events import Timestamp

_MOMENT: TypeAdapter[AwareDatetime | NaiveDatetime] = TypeAdapter(
    AwareDatetime | NaiveDatetime, config={"defer_build": True}
)


def parse_time(written: object) -> Timestamp | None:
    """Return None if nothing was written. Raise `ValueError` if something else than a time was."""
    if not written:
        return None
    try:
        return _MOMENT.validate_python(written).timestamp()
    except (ValidationError, OverflowError, OSError):
        raise ValueError("it is not a time") from None
