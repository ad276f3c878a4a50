"""How fast the skipped part of a flood is searched, beside one plain search of the same bytes.

python -m benchmarks.skim [FOLDER]
"""

import re
import sys
import time
from pathlib import Path

from benchmarks.guard import guarded
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import BURST_BYTES, Intake
from runtend.text.secrets import Redactor

TOTAL_BYTES = 200_000_000
LINES = {
    "plain lines": "2026-01-05 12:00:01 INFO loaded shard {n} of the training set from the cache in 12 ms\n",
    "metrics": "step={n} loss=0.{n} lr=1e-4 grad_norm=1.{n} tokens/s=48211\n",
    "coloured lines": "\x1b[2m12:00:01\x1b[0m \x1b[32mINFO\x1b[0m compiled module {n} of the application in 12 ms\n",
    "Chinese": "2026-01-05 12:00:01 正在加载第 {n} 个分片，训练集已从缓存中读取\n",
    "an error on each line": "ConnectionError: request {n} to the service was refused\n",
    "rows with NaN": "{n},0.25,nan,17.5,,north,2026-01-05\n",
}


def megabytes_per_s(text: bytes) -> tuple[float, float]:
    """Return the speed of skimming, and that of the plain search."""
    pieces = [text[start : start + BURST_BYTES] for start in range(0, len(text), BURST_BYTES)]
    pieces *= TOTAL_BYTES // len(text) + 1
    size = sum(map(len, pieces)) / 1e6
    feed = Feed(Intake("w", Redactor(), success=re.compile(r"^saved to \S+$")), "stdout")
    began = time.process_time()
    for piece in pieces:
        feed.skim(piece)
    skimmed = time.process_time()
    for piece in pieces:
        re.search(rb"^No space left", piece, re.MULTILINE)
    return size / (skimmed - began), size / (time.process_time() - skimmed)


def main() -> None:
    floods = {}
    for name, line in LINES.items():
        floods[name] = "".join(line.format(n=n) for n in range(50_000)).encode()
    for folder in sys.argv[1:]:
        floods["real logs"] = b"\n".join(path.read_bytes() for path in sorted(Path(folder).rglob("output.log")))
    for name, text in floods.items():
        ours, plain = megabytes_per_s(text)
        print(f"{name}: {ours:.0f} MB/s, {ours / plain:.1f} times as fast as Python's `re` finds one phrase")


if __name__ == "__main__":
    guarded(main)
