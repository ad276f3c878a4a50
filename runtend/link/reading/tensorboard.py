"""The scalars in a TensorBoard event file, as `step=12 loss=0.5` lines.

The file is a series of records: a length, its checksum, an `Event` in protobuf's wire format, and another checksum.
Only a few of its fields are wanted, which is far less than installing TensorBoard or protobuf.
"""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache

from runtend.text.secrets import Redactor

HEADER = 12
FOOTER = 4
MAX_RECORD = 64 * 1024  # A larger one is an image or a graph, and is passed over.
MAX_IN_LINE = 24
_MAY_BE_HEADER = re.compile(rb"(?=.{4}\0{4}.{4})", re.DOTALL)
_NOT_IN_NAME = re.compile(r"[^\w/.@-]+")
_FIXED = {1: 8, 5: 4}
_FLOATS = {1: "<f", 2: "<d"}  # By a tensor's type.


def is_event_file(name: str) -> bool:
    return "tfevents" in name


def writer_of(name: str) -> int | None:
    """Most writers put their process id in the name: `events.out.tfevents.TIME.HOST.PID.N`."""
    found = re.search(r"tfevents\.\d+\..+\.(\d{1,9})\.\d+(?:\.v2)?$", name)
    if found:
        return int(found[1])
    return None


class EventReader:
    """It can begin anywhere in the file, and finds the next record by its checksum."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._rest = b""
        self._to_pass = 0

    def feed(self, data: bytes) -> list[str]:
        rows: list[tuple[int, dict[str, float]]] = []
        for record in self._records(data):
            try:
                step, scalars = _scalars(record)
            except (ValueError, IndexError, TypeError, struct.error):
                continue
            for name, value in scalars:
                if not rows or rows[-1][0] != step or name in rows[-1][1] or len(rows[-1][1]) == MAX_IN_LINE:
                    rows.append((step, {}))
                rows[-1][1][name] = value
        lines = (" ".join([f"step={step}", *(f"{n}={v:.6g}" for n, v in values.items())]) for step, values in rows)
        return [self._redactor.label(line, 2000) for line in lines]

    def _records(self, data: bytes) -> Iterator[bytes]:
        data = self._rest + data
        at = self._to_pass
        while header := _MAY_BE_HEADER.search(data, at):
            at = header.start()
            length, checksum = struct.unpack_from("<QI", data, at)
            if checksum != _masked_crc(data[at : at + 8]):
                at += 1
            elif (end := at + HEADER + length + FOOTER) <= len(data) or length > MAX_RECORD:
                yield from [data[at + HEADER : end - FOOTER]] * (length <= MAX_RECORD)
                at = end
            else:
                break
        else:
            at = max(at, len(data) - HEADER)
        self._rest, self._to_pass = data[at:], max(at - len(data), 0)


def _scalars(event: bytes) -> tuple[int, list[tuple[str, float]]]:
    fields = dict(_fields(event))
    found = []
    for _, value in _fields(fields.get(5, b"")):
        parts = dict(_fields(value))
        name = _NOT_IN_NAME.sub("_", parts.get(1, b"").decode(errors="replace"))[:60].strip("_")
        tensor = dict(_fields(parts.get(8, b"")))
        number = parts.get(2)
        form = "<f"
        if number is None and (form := _FLOATS.get(int.from_bytes(tensor.get(1, b""), "little"), "")):
            number = tensor.get(4) or tensor.get(5) or tensor.get(6)
        if name and number and len(number) == struct.calcsize(form):
            found.append((name, struct.unpack(form, number)[0]))
    return int.from_bytes(fields.get(2, b""), "little"), found


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """A varint comes as its value's bytes, lowest first."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        if key & 7 == 0:
            value, at = _varint(message, at)
            yield key >> 3, value.to_bytes(9, "little")
            continue
        if key & 7 == 2:
            length, at = _varint(message, at)
        else:
            length = _FIXED.get(key & 7, len(message))
            at = at
        yield key >> 3, message[at : at + length]
        at += length


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value = value | (data[at] & 0x7F) << shift
        at = at + 1
        if data[at - 1] < 0x80:
            return value, at
    raise ValueError("a varint has at most ten bytes")


@lru_cache(maxsize=256)  # Records come in a few lengths.
def _masked_crc(data: bytes) -> int:
    """CRC-32C, which zlib lacks."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
