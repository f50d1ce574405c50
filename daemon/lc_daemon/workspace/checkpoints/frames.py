"""Files of values that are only ever appended to, so that a crash can cost at most the last one."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import msgspec

from lc_daemon.atomic import replace_file

T = TypeVar("T")


def encode(value: object) -> bytes:
    data = msgspec.msgpack.encode(value)
    return len(data).to_bytes(4) + crc32(data).to_bytes(4) + data


def append(path: Path, values: Iterable[object]) -> None:
    with path.open("ab", buffering=1 << 17) as file:
        file.writelines(map(encode, values))


def replace(path: Path, values: Iterable[object]) -> None:
    replace_file(path, b"".join(map(encode, values)))


def load(path: Path, kind: type[T]) -> list[T]:
    """The values in the file, if there is one. A damaged end is cut off, to make room for the next."""
    try:
        data = memoryview(path.read_bytes())
    except FileNotFoundError:
        return []
    decoder, values, start = msgspec.msgpack.Decoder(kind), [], 0
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start : start + 4])
        value = data[start + 8 : end]
        if not value or crc32(value).to_bytes(4) != data[start + 4 : start + 8]:
            os.truncate(path, start)
            break
        values.append(decoder.decode(value))
        start = end
    return values
