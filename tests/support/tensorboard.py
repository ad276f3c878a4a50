"""Writes TensorBoard's records. `tests/data/tfevents` has files from the real writers."""

import struct

from runtend.link.reading.tensorboard import _masked_crc


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def varint(value):
    if value < 128:
        return bytes([value])
    return bytes([value & 127 | 128]) + varint(value >> 7)


def record(content):
    length = struct.pack("<Q", len(content))
    return length + struct.pack("<I", _masked_crc(length)) + content + bytes(4)


def event(step, **scalars):
    values = (field(1, field(1, tag.encode()) + b"\x15" + struct.pack("<f", value)) for tag, value in scalars.items())
    return record(b"\x10" + varint(step) + field(5, b"".join(values)))
