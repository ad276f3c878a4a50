"""What differs on Python 3.10, which only the link supports, and where the link is installed alone."""

import sys
from concurrent.futures import TimeoutError as FutureTimeoutError
from importlib.util import find_spec

if sys.version_info >= (3, 11):
    import re as possessive_re

    import tomllib
else:
    import regex as possessive_re
    import tomli as tomllib

__all__ = ["HAS_MONITOR", "FutureTimeoutError", "possessive_re", "tomllib"]

HAS_MONITOR = find_spec("runtend.monitor") is not None
