import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtend.link.reading.lines import MAX_LINE, LineReader
from runtend.text.secrets import Redactor


def read(*chunks, encoding="utf-8"):
    reader = LineReader(Redactor(), encoding)
    return [line for chunk in chunks for line in reader.feed(chunk)] + reader.finish()


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"10%\r20%\r\ndone\n\n\n", ["10%", "20%", "done"]),
        (b"\x1b[1;31mred\x1b[0m \x1b]0;title\x07text\x1b[K\n", ["red text"]),
        (b"\xef\xbb\xbffirst\nno line end", ["first", "no line end"]),
        (b"one bad \xff byte\n", ["one bad \ufffd byte"]),
        (b"\tindented\x07\n", ["\tindented"]),
    ],
)
def test_output_as_terminals_get_it_becomes_plain_lines(data, lines):
    assert read(data) == lines


PIECES = ["损失", "é", "\r", "\n", "\r\n", "\x1b[31m", " ", "x" * 5000, "API_TOKEN=hunter2", "loss=1"]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.lists(st.integers(0, 30_000)))
def test_lines_do_not_depend_on_where_reads_end(pieces, cuts):
    data = "".join(pieces).encode()
    borders = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    assert read(*(data[start:end] for start, end in zip(borders, borders[1:], strict=False))) == read(data)  # noqa: RUF007


def test_a_100_mb_line_keeps_both_ends_in_little_memory():
    chunk = b"0123 " * 200_000
    tracemalloc.start()
    (line,) = read(b"begin ", *[chunk] * 100, b"loss=nan\n")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (line[:5], line[-8:], len(line)) == ("begin", "loss=nan", MAX_LINE)
    assert peak < 10_000_000


@pytest.mark.parametrize("encoding", ["gbk", "utf-16-le", "utf-32"])
def test_another_encoding_is_unreadable_until_it_is_named(encoding):
    line = "step 1 of the run\n"
    if encoding == "gbk":
        line = "训练开始，正在读取数据 step 1\n"
    data = line.encode(encoding) * 5
    reader = LineReader(Redactor())
    reader.feed(data)
    assert not reader.readable
    assert "step 1" in read(data, encoding=encoding)[0]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    data = "\ufeff损失 1\r\nloss=nan\r\n".encode(encoding)
    assert read(data[:1], data[1:]) == ["损失 1", "loss=nan"]


def test_output_shorter_than_a_byte_order_mark_is_not_lost():
    assert read(b"1\n") == ["1"]
