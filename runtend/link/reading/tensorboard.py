"""The scalars in a TensorBoard event file, as `step=12 loss=0.5` lines.

The file is a series of records: a length, its checksum, an `Event` in protobuf's wire format, and another checksum.
Only a few of its fields are wanted, and to read them is far less than to install TensorBoard or protobuf.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from runtend.text.secrets import Redactor

HEADER = 12
FOOTER = 4
MAX_RECORD = 64 * 1024  # A larger one is an image or a graph, and is passed over.
MAX_IN_LINE = 24
MAX_NAME = 60
_MAY_BE_HEADER = re.compile(rb"(?=.{4}\0{4}.{4})", re.DOTALL)
_NOT_IN_NAME = re.compile(r"[^\w/.@-]+")

# The numbers of fields, from TensorBoard's event.proto, summary.proto and tensor.proto.
_EVENT_STEP = 2
_EVENT_SUMMARY = 5
_VALUE_TAG = 1
_VALUE_SIMPLE = 2
_VALUE_TENSOR = 8
_TENSOR_TYPE = 1
_TENSOR_CONTENT = 4
_TENSOR_FLOATS = 5
_TENSOR_DOUBLES = 6
_FORMAT_BY_TENSOR_TYPE = {1: "<f", 2: "<d"}

# Protobuf's wire types.
_VARINT = 0
_WITH_LENGTH = 2
_FIXED_LENGTHS = {1: 8, 5: 4}


def is_event_file(name: str) -> bool:
    return "tfevents" in name


def writer_of(name: str) -> int | None:
    """Return the process id that most writers put in the name: `events.out.tfevents.TIME.HOST.PID.N`."""
    found = re.search(r"tfevents\.\d+\..+\.(\d{1,9})\.\d+(?:\.v2)?$", name)
    if found:
        return int(found[1])
    return None


@dataclass
class _StepLine:
    step: int
    values: dict[str, float] = field(default_factory=dict)

    def has_room_for(self, step: int, name: str) -> bool:
        return step == self.step and name not in self.values and len(self.values) < MAX_IN_LINE

    def __str__(self) -> str:
        pairs = [f"{name}={value:.6g}" for name, value in self.values.items()]
        return " ".join([f"step={self.step}", *pairs])


class EventReader:
    """It can begin anywhere in the file, and finds the next record by its checksum."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._rest = b""
        self._to_pass = 0  # The bytes of an oversized record that are still to come.

    def feed(self, data: bytes) -> list[str]:
        lines: list[_StepLine] = []
        for record in self._records(data):
            try:
                step, scalars = _scalars(record)
            except (ValueError, IndexError, TypeError, struct.error):
                continue
            for name, value in scalars:
                if not lines or not lines[-1].has_room_for(step, name):
                    lines.append(_StepLine(step))
                lines[-1].values[name] = value
        return [self._redactor.label(str(line), 2000) for line in lines]

    def _records(self, data: bytes) -> Iterator[bytes]:
        data = self._rest + data
        at = self._to_pass
        while True:
            header = _MAY_BE_HEADER.search(data, at)
            if not header:
                at = max(at, len(data) - HEADER)  # The last bytes may be the start of one.
                break
            at = header.start()
            length, checksum = struct.unpack_from("<QI", data, at)
            end = at + HEADER + length + FOOTER
            if checksum != _masked_crc(data[at : at + 8]):
                at += 1
            elif length > MAX_RECORD:
                at = end
            elif end <= len(data):
                yield data[at + HEADER : end - FOOTER]
                at = end
            else:
                break  # The rest of this record has not been written yet.
        self._rest = data[at:]
        self._to_pass = max(at - len(data), 0)


def _scalars(event: bytes) -> tuple[int, list[tuple[str, float]]]:
    """Return an event's step, and the name and value of each of its scalars."""
    fields = dict(_fields(event))
    found = []
    for _, value in _fields(fields.get(_EVENT_SUMMARY, b"")):
        parts = dict(_fields(value))
        tag = parts.get(_VALUE_TAG, b"").decode(errors="replace")
        name = _NOT_IN_NAME.sub("_", tag)[:MAX_NAME].strip("_")
        number = _number(parts)
        if name and number is not None:
            found.append((name, number))
    return _integer(fields, _EVENT_STEP), found


def _number(value: dict[int, bytes]) -> float | None:
    """Return the one number that a summary's value holds, either by itself or as a tensor."""
    tensor = dict(_fields(value.get(_VALUE_TENSOR, b"")))
    if _VALUE_SIMPLE in value:
        return _unpack("<f", value[_VALUE_SIMPLE])
    form = _FORMAT_BY_TENSOR_TYPE.get(_integer(tensor, _TENSOR_TYPE))
    content = tensor.get(_TENSOR_CONTENT) or tensor.get(_TENSOR_FLOATS) or tensor.get(_TENSOR_DOUBLES)
    if form and content:
        return _unpack(form, content)
    return None


def _unpack(form: str, content: bytes) -> float | None:
    if len(content) != struct.calcsize(form):
        return None
    number: float = struct.unpack(form, content)[0]
    return number


def _integer(fields: dict[int, bytes], number: int) -> int:
    return int.from_bytes(fields.get(number, b""), "little")


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each field's number and content. A varint comes as its value's bytes, lowest first."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        number, wire_type = divmod(key, 8)
        if wire_type == _VARINT:
            value, at = _varint(message, at)
            yield number, value.to_bytes(9, "little")
            continue
        if wire_type == _WITH_LENGTH:
            length, at = _varint(message, at)
        else:
            length = _FIXED_LENGTHS.get(wire_type, len(message))
        yield number, message[at : at + length]
        at += length


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Return the number at that offset, and the offset after it. Each byte has seven bits, and a flag for more."""
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ValueError("a varint has at most ten bytes")


@lru_cache(maxsize=256)  # Records come in a few lengths.
def _masked_crc(data: bytes) -> int:
    """Return the CRC-32C, which zlib lacks, rotated and offset as the TFRecord format has it."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            if crc & 1:
                crc = (crc >> 1) ^ 0x82F63B78
            else:
                crc >>= 1
    crc ^= 0xFFFFFFFF
    rotated = (crc >> 15) | (crc << 17)
    return (rotated + 0xA282EAD8) & 0xFFFFFFFF
