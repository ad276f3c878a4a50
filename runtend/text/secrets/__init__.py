"""Removes secrets from text before it is spooled. docs/privacy.md says what is masked, and what is not."""

from runtend.text.secrets.blocks import LineRedactor
from runtend.text.secrets.redactor import Redactor
from runtend.text.secrets.rule import MASK

__all__ = ["MASK", "LineRedactor", "Redactor"]
