"""Environment variables that switch something on."""

import os
from collections.abc import Mapping

_SAYS_NO = ("", "0", "false", "no", "off")


def is_switched_on(variable: str, environ: Mapping[str, str] = os.environ) -> bool:
    """Return whether the variable is set to anything that does not plainly say no."""
    return environ.get(variable, "").lower() not in _SAYS_NO
