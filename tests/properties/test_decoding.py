from hypothesis import example, given, settings
from hypothesis import strategies as st

from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import Intake
from runtend.link.reading.lines import MAX_LINE, LineReader
from runtend.protocol.events import MAX_BATCH_BYTES, Output
from runtend.text.display import printable
from runtend.text.secrets import Redactor
from tests.properties.strategies import cuts, split

BEGIN, END = b"-----BEGIN PRIVATE KEY-----\n", b"-----END PRIVATE KEY-----\n"
PIECES = [
    *(b"\n", b"\r", b"\0", b"\xff", b"\xe6\x8d", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"\xe2\x80\xa8", b"\xc2\x85"),
    *(b"\x1b", b"\x1b[", b"\x1b]0;", b"\x07", b"\b", b" ", b"loss=1 ", b"x " * 4500, b"\x1b[0m" * 2100),
    # What one line holds must not change how another is masked.
    *(b"curl a\n", b"docker run -u 1000:1000\n", b"Authorization:\n", b"basic arithmetic\n", b"token: ", BEGIN + END),
]
ENCODINGS = ["utf-8", "latin-1", "cp1252", "gbk", "shift_jis", "utf-16-le", "utf-32-be"]

any_bytes = st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=25).map(b"".join)


def read(chunks, encoding="utf-8"):
    reader = LineReader(Redactor(), encoding)
    return [line for chunk in chunks for line in reader.feed(chunk)] + reader.finish()


def fed(chunks, encoding="utf-8", gaps=()):
    intake = Intake("w", Redactor(), encoding)
    feed = Feed(intake, "stdout")
    for number, chunk in enumerate(chunks):
        if number in gaps:
            feed.lose(1)
        feed.read(chunk)
    feed.finish()
    return [event for event in intake.events if isinstance(event, Output)]


@settings(max_examples=150)
@given(any_bytes, cuts, st.just("utf-8") | st.sampled_from(ENCODINGS))
@example(b"curl a\ndocker run -u 1000:1000\n", [7], "utf-8")
@example(b"Authorization:\nbasic arithmetic\n", [15], "utf-8")
@example(BEGIN + END + b"x " * 4500 + b"\n", [len(BEGIN)], "utf-8")
def test_any_bytes_give_the_same_lines_in_any_split(data, cuts, encoding):
    whole = read([data], encoding)
    assert read(split(data, cuts), encoding) == whole
    assert read(data.splitlines(keepends=True), encoding) == whole


@settings(max_examples=100)
@given(
    any_bytes,
    cuts,
    st.sampled_from([*ENCODINGS, "utf-16", "utf-32", "utf-7", "iso2022_jp"]),
    st.sets(st.integers(0, 12), max_size=2),
)
def test_any_bytes_give_bounded_printable_lines_even_across_gaps(data, cuts, encoding, gaps):
    for event in fed(split(data, cuts), encoding, gaps):
        for line in [*event.lines, event.pending]:
            assert len(line) <= MAX_LINE
            assert printable(line) == line


@settings(max_examples=15)
@given(st.sampled_from([("a", 4001), ("ab " * 600 + "c", 40), ("\U0001f4a5" * 2000, 40), ('"\\', 2001)]), cuts)
def test_a_flood_is_shared_out_whole_among_events_that_fit_a_request(flood, cuts):
    line, count = flood
    events = fed(split(f"{line}\n".encode() * count, cuts))
    assert [line for event in events for line in event.lines] == [line] * count
    assert all(len(event.model_dump_json().encode()) < MAX_BATCH_BYTES // 2 for event in events)
