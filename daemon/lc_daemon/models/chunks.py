"""Joins the HTTP chunks that arrive together, before httpx sees them.

A model sends a chunk for each token, and httpx spends several times longer on a chunk than lc does on the
token in it. Joined, a backlog of thousands costs it one chunk, and reaches the session as one delta.
"""

import re
import ssl
from contextlib import suppress
from typing import Any

import httpcore

_CHUNKED = re.compile(rb"\r\ntransfer-encoding: *chunked\r\n", re.IGNORECASE)
_SIZE = re.compile(rb"([0-9a-fA-F]{1,8})\r\n")


class ChunkJoiner:
    """Rewrites one response. It holds nothing back, and from anything unusual on it changes nothing."""

    def __init__(self) -> None:
        self._started = self._joining = False
        self._owed = 0  # Bytes still to come of a chunk whose start has been passed on.
        self._size_line = b""  # The start of a size line, likewise.

    def feed(self, data: bytes) -> bytes:
        if not self._started:
            self._started = True
            self._owed = data.find(b"\r\n\r\n") + 4
            self._joining = data.startswith(b"HTTP/1.1 200") and bool(_CHUNKED.search(data, 0, self._owed))
        if not self._joining:
            return data
        if self._size_line:
            size = _SIZE.match(self._size_line + data[:10])
            if not size:
                self._joining = False
                return data
            self._owed = size.end() - len(self._size_line) + int(size[1], 16) + 2
            self._size_line = b""
        if self._owed >= len(data):
            self._owed -= len(data)
            return data

        start = at = self._owed
        pieces = []
        while size := _SIZE.match(data, at):
            end = size.end() + int(size[1], 16)
            if end == size.end() or not data.startswith(b"\r\n", end):  # The last, or not all here.
                self._owed, self._joining = end + 2 - len(data), end > size.end() and end + 2 > len(data)
                break
            pieces.append(data[size.end() : end])
            at = end + 2
        else:
            self._owed, self._size_line = 0, data[at:]
        if len(pieces) < 2:
            return data
        joined = b"".join(pieces)
        return b"%b%x\r\n%b\r\n%b" % (data[:start], len(joined), joined, data[at:])


class _Stream(httpcore.AsyncNetworkStream):
    def __init__(self, stream: httpcore.AsyncNetworkStream) -> None:
        self._stream = stream
        self._joiner = ChunkJoiner()
        self._request: list[bytes] = []

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._request:
            request, self._request, self._joiner = b"".join(self._request), [], ChunkJoiner()
            with suppress(httpcore.WriteError):  # A server that hangs up early may still have said why.
                await self._stream.write(request, timeout)
        return self._joiner.feed(await self._stream.read(max_bytes, timeout))

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        """Sent once the answer is asked for, so that the headers and the body go as one."""
        self._request.append(buffer)

    async def aclose(self) -> None:
        await self._stream.aclose()

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "_Stream":
        return _Stream(await self._stream.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class JoiningBackend(httpcore.TrioBackend):
    async def connect_tcp(self, *args: Any, **options: Any) -> _Stream:
        return _Stream(await super().connect_tcp(*args, **options))

    async def connect_unix_socket(self, *args: Any, **options: Any) -> _Stream:
        return _Stream(await super().connect_unix_socket(*args, **options))
