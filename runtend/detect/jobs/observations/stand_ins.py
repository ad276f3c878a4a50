"""Moved to `runtend.text.stand_ins`."""

from runtend.text.stand_ins import for_a_reader, has_stand_in, stand_in

__all__ = ["for_a_reader", "has_stand_in", "stand_in"]
