"""Awkward values, and ways to damage and split good input."""

from itertools import pairwise

from hypothesis import strategies as st

ODD_TEXT = ["", " ", "\0", "a\0b", "\ud800", "\udfff x", "\U0001f4a5", "a\n", "s:s", "a/b", "*", "%s {0}", "x" * 4001]
ODD_NUMBERS = [0, -1, 0.5, 1e308, 2**31, 2**53, 2**63, 2**64, -(2**64), 10**400, float("inf"), float("nan")]
ODD = [None, True, [], {}, [[]], [None], {"\ud800": "\ud800"}, "[" * 5000, *ODD_TEXT, *ODD_NUMBERS]
MISSING = object()

json_values = st.recursive(
    st.sampled_from(ODD) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(ODD_TEXT), inner, max_size=3),
    max_leaves=5,
)
cuts = st.lists(st.integers(0, 10**6), max_size=12)


def split(data, cuts):
    borders = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    return [data[start:end] for start, end in pairwise(borders)]


def places(value, path=()):
    """Yield the path to each part of a JSON value."""
    if isinstance(value, dict):
        parts = value.items()
    elif isinstance(value, list):
        parts = enumerate(value)
    else:
        return
    for key, part in parts:
        yield (*path, key)
        yield from places(part, (*path, key))


def changed(value, path, new):
    """Return a copy in which the part at that path is new, or is left out if `new` is MISSING."""
    key, *rest = path
    copy = value.copy()
    if rest:
        copy[key] = changed(value[key], rest, new)
    elif new is MISSING:
        del copy[key]
    else:
        copy[key] = new
    return copy


def mutations(value):
    """Return a strategy for the value with one part replaced or left out."""
    return st.builds(changed, st.just(value), st.sampled_from(list(places(value))), st.just(MISSING) | json_values)
