"""JSON-RPC on stdin and stdout, one message a line, for both bridges."""

import asyncio
import base64
import json
import threading
from contextlib import suppress
from typing import Any

from lc_client.errors import RemoteError
from lc_shared import errors, framing

READ_AHEAD = 256  # Lines.


class Stdin:
    """A line that is no message is answered here."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._room = threading.Semaphore(READ_AHEAD)
        # A thread, since the input may be a file, which an event loop cannot wait on.
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    async def receive(self) -> dict[str, Any] | None:
        """The next message, or None at the end of the input."""
        while line := await self._lines.get():
            self._room.release()
            try:
                if line.strip():
                    return _parse(line)
            except RemoteError as error:
                write(errors.failure(None, error.code, str(error)))
        return None

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has ended first.
            # A file of its own, since Python cannot exit while a thread holds the lock of sys.stdin.
            with suppress(OSError), open(0, "rb", closefd=False) as stdin:
                while line := stdin.readline(framing.MAX_FRAME + 1):
                    rest = line  # Of a line that is too long.
                    while rest and not rest.endswith(b"\n"):
                        rest = stdin.readline(1 << 20)
                    self._room.acquire()
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self._lines.put_nowait, b"")


def write(message: dict[str, Any]) -> None:
    print(json.dumps(message, default=lambda data: base64.b64encode(data).decode()), flush=True)


def _parse(line: bytes) -> dict[str, Any]:
    if len(line) > framing.MAX_FRAME:
        raise RemoteError(errors.INVALID_REQUEST, f"A line is limited to {framing.MAX_FRAME >> 20} MiB.")
    try:
        message = json.loads(line)
        if framing.depth(message) >= framing.MAX_DEPTH:
            raise RecursionError
    except ValueError as error:
        raise RemoteError(errors.PARSE_ERROR, f"The line is not JSON: {error}") from None
    except MemoryError:
        raise RemoteError(errors.PARSE_ERROR, "The line has more values than fit in memory.") from None
    except RecursionError:
        raise RemoteError(errors.PARSE_ERROR, f"Nesting is limited to {framing.MAX_DEPTH} levels.") from None
    if not (isinstance(message, dict) and isinstance(message.get("id"), int | str | None)):
        raise RemoteError(
            errors.INVALID_REQUEST, "A message is an object, and its `id` a number or a string."
        )
    return message
