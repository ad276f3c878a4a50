"""What masking costs, and how many lines it changes.

Usage: python -m benchmarks.secrets.cost CORPUS. It reads the job logs that are not set aside.
"""

import sys
import tempfile
from itertools import chain
from pathlib import Path

from benchmarks.evaluation.corpus import find_cases
from benchmarks.guard import guarded
from benchmarks.scan import seconds
from runtend.link.reading.lines import LineReader, clean
from runtend.text.secrets import LineRedactor, Redactor

READ_BYTES = 65536
READ_LINES = 500
# Each starts some rule's work again and again.
AWKWARD = [
    *("password=", "password='", "token: ", "token: a ", "key=a;", "A_KEY=1 ", "--password ", "<password>", "pass\\n"),
    *("://a:", "://", "a:a@", "a:", "@/", "mysql -p", "mysql -pa ", "curl -u ", "curl ", "echo ", "echo a|chpasswd "),
    *("Cookie: a=", "cookies={'", "Authorization: Bearer ", "IDENTIFIED BY '", "machine a password ", "a:5432:a:"),
    *("sk-", "xai-", "eyJ", "aB3", "aB3x.", "a_", "\\", '"', " ", "-", "1", "BEGIN PRIVATE KEY-----"),
]
# Several of its words make a rule look closer.
BUSY_LINE = '{"msg":"done","key":"user:12","url":"/api/token","headers":{"authorization":"Bearer a1","cookie":"a=b"}}'
HINTS = " password aBcDeFgHi1 ://a@ @/ chpasswd "


def read(logs: list[bytes]) -> None:
    for log in logs:
        reader = LineReader(Redactor())
        for start in range(0, len(log), READ_BYTES):
            reader.feed(log[start : start + READ_BYTES])


def clean_lines(log: bytes) -> list[str]:
    lines = [clean(line) for line in log.decode(errors="replace").splitlines()]
    return [line for line in lines if line]


def mask(logs: list[list[str]]) -> list[str]:
    masked = []
    for lines in logs:
        redactor = LineRedactor(Redactor())
        for start in range(0, len(lines), READ_LINES):
            masked += redactor.lines(lines[start : start + READ_LINES])
    return masked


def awkward_s(piece: str, length: int) -> float:
    line = piece * (length // len(piece)) + HINTS
    return seconds(lambda: (mask([[line]]), Redactor().unfinished(line + piece)))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cases = find_cases(Path(sys.argv[1]), Path(scratch))
        logs = [case.file.read_bytes() for case in cases if case.form == "log" and not case.set_aside]
    megabytes = sum(map(len, logs)) / 1e6
    cleaned = [clean_lines(log) for log in logs]
    lines = list(chain.from_iterable(cleaned))
    changed = [before for before, after in zip(lines, mask(cleaned), strict=True) if before != after]
    print(f"{len(logs)} logs, {megabytes:.0f} MB: {len(changed):,} of {len(lines):,} lines are changed")
    print(f"masking alone: {megabytes / seconds(lambda: mask(cleaned)):.0f} MB/s")
    print(f"from bytes to masked lines: {megabytes / seconds(lambda: read(logs)):.0f} MB/s")
    busy = [BUSY_LINE] * 10_000
    print(f"a request log with headers: {sum(map(len, busy)) / 1e6 / seconds(lambda: mask([busy])):.1f} MB/s")
    ratios = {piece: awkward_s(piece, 80_000) / awkward_s(piece, 8_000) for piece in AWKWARD}
    worst = max(ratios, key=ratios.__getitem__)
    print(f"awkward lines ten times as long: at worst {ratios[worst]:.1f} times the time, for {worst!r}")


if __name__ == "__main__":
    guarded(main)
