"""Moved to `runtend.text.volatile`."""

from runtend.text.volatile import steady

__all__ = ["steady"]
