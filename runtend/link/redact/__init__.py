"""Removes secrets from text before it is spooled. docs/secrets.md says what is masked, and what is not."""

from runtend.link.redact.blocks import LineRedactor
from runtend.link.redact.redactor import Redactor
from runtend.link.redact.rule import MASK

__all__ = ["MASK", "LineRedactor", "Redactor"]
