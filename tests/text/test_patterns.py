import pytest

from runtend.text.patterns import BadPatternError, LinePattern

TEXT = "one\n\ntwo words\n损失 nan\none more\n"


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("^one", ["one", "one more"]),
        (r"\Aone", ["one", "one more"]),
        ("e$", ["one", "one more"]),
        ("^$", [""]),
        ("(?i)TWO|^.. nan", ["two words", "损失 nan"]),
        (r"one\s+two", []),
        ("x*", TEXT.splitlines()),
    ],
)
def test_a_pattern_matches_within_each_line(pattern, lines):
    data = TEXT.encode()
    compiled = LinePattern(pattern)
    assert [data[start : end - 1].decode() for start, end in compiled.matching_lines(data)] == lines
    assert list(filter(compiled.matches, TEXT.splitlines())) == lines


def test_a_pattern_that_would_hang_a_backtracking_engine_returns():
    assert not LinePattern("^(a+)+$").matches("a" * 5000 + "b")


@pytest.mark.parametrize("pattern", ["", "(", "*", r"(a)\1", "\x1b[("])
def test_a_bad_pattern_gets_a_clear_error(pattern):
    with pytest.raises(BadPatternError, match="regular expression") as raised:
        LinePattern(pattern)
    assert str(raised.value).isprintable()
