"""JSON-RPC messages as CBOR, each behind a four-byte length. No I/O happens here."""

from collections.abc import Iterator
from typing import Any

import cbor2

MAX_FRAME = 64 << 20
MAX_DEPTH = 100


class FrameError(ValueError):
    """The bytes are not a message, or the message is too large to send."""


def encode(message: object) -> bytes:
    try:
        body = cbor2.dumps(message)
    except UnicodeEncodeError:
        from lc_shared.text import scrub

        body = cbor2.dumps(scrub(message))
    _check_size(len(body))
    return len(body).to_bytes(4, "big") + body


class Decoder:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Any]:
        """Yield each message that `chunk` completes. After a FrameError the stream is of no more use."""
        buffer = self._buffer
        buffer += chunk
        while len(buffer) >= 4:
            size = int.from_bytes(buffer[:4], "big")
            _check_size(size)
            if len(buffer) < 4 + size:
                return
            body = bytes(memoryview(buffer)[4 : 4 + size])
            del buffer[: 4 + size]
            try:
                # With shared values a few bytes could stand for gigabytes, or contain themselves.
                message = cbor2.loads(body, max_depth=MAX_DEPTH, value_sharing=False)
            except (cbor2.CBORDecodeError, ValueError) as error:
                raise FrameError(f"The message is not valid CBOR: {error}") from error
            yield message


def depth(value: object) -> int:
    """How deeply lists and objects nest in `value`."""
    levels, level = 0, [value]
    while nested := [each for each in level if isinstance(each, dict | list)]:
        levels += 1
        level = [child for each in nested for child in (each.values() if isinstance(each, dict) else each)]
    return levels


def _check_size(size: int) -> None:
    if size > MAX_FRAME:
        raise FrameError(f"A message of {size:,} bytes is over the limit of {MAX_FRAME >> 20} MiB.")
