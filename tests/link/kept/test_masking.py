import random

import pytest

from runtend.link.kept.masking import BINARY, LONGEST_LINE, Masker
from runtend.text.secrets import MASK, Redactor

KEY_BODY = ["MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun", "c2hvcnQgbGFzdA=="]
KEY = ["-----BEGIN RSA PRIVATE KEY-----", KEY_BODY[0], "", KEY_BODY[1], "-----END RSA PRIVATE KEY-----"]


def masked(pieces, redactor=None, encoding="utf-8"):
    masker = Masker(redactor or Redactor(), encoding)
    return (b"".join(map(masker.feed, pieces)) + masker.finish()).decode()


def in_pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_secrets_are_masked_wherever_the_pieces_end(size):
    lines = ["DB_PASSWORD=Xk29fjs8Qw1z", "it is plumtreebark", "order ACME-1234", "password: |", "  hunter two", *KEY]
    redactor = Redactor([r"ACME-\d+"], {"SHOP_SECRET": "plumtreebark"})
    text = masked(in_pieces("\n".join(lines).encode(), size), redactor)
    for secret in ["Xk29fjs8Qw1z", "plumtreebark", "ACME-1234", "hunter", *KEY_BODY]:
        assert secret not in text
    assert text.count("\n") == len(lines)


@pytest.mark.parametrize("size", [1, 2, 3, 10_000])
@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        ("one\n\n  two ✓\nlast", "one\n\n  two ✓\nlast\n"),
        ("one\r\n\r\ntwo\r\n", "one\n\ntwo\n"),
        ("\r 1%\r 2%\r\ndone\n\r 3%", " 1%\n 2%\ndone\n 3%\n"),
        ("\x1b[31mred\x1b[0m \x1b]0;title\x07\n", "red\n"),
    ],
)
def test_text_is_kept_as_it_was_printed_but_for_what_drives_a_terminal(printed, kept, size):
    assert masked(in_pieces(printed.encode(), size)) == kept


def test_a_spinner_that_node_draws_is_no_part_of_the_next_line():
    back = "\x1b[1G\x1b[0K"
    assert masked([f"{back}⠙{back}{back}⠹{back}npm error 404\r\n".encode()]) == "⠙\n⠹\nnpm error 404\n"


def test_a_secret_that_colour_codes_split_is_masked():
    assert masked([b"\x1b[1mDB_PASSWORD\x1b[0m=Xk29fjs8Qw1z\n"]) == f"DB_PASSWORD={MASK}\n"


def test_the_lines_that_a_gap_cuts_are_dropped_and_utf_16_stays_aligned():
    data = "whole\nDB_PASSWORD=Xk29fjs8Qw1z\nnext\n".encode("utf-16")
    masker = Masker(Redactor())
    before = masker.feed(data[:20])
    masker.skip(19)
    assert before + masker.feed(data[39:]) == b"whole\nnext\n"


def test_binary_data_is_not_kept_and_the_text_after_it_is():
    noise = random.Random(1).randbytes(200_000)
    lines = masked([b"packing\n", *in_pieces(noise, 50_000), b"\ntar: write error\n"]).splitlines()
    assert lines == ["packing", BINARY, "tar: write error"]


def test_an_endless_line_takes_bounded_memory():
    start, after = masked([*[b"word " * 50_000] * 20, b"\nafter\n"]).splitlines()
    assert len(start) <= LONGEST_LINE
    assert start.endswith("…")
    assert after == "after"
