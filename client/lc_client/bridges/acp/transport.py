"""How the SDK reads and writes. Its own reader has no limit on a line's length or nesting."""

import asyncio
from contextlib import suppress
from typing import Any

from lc_client.bridges.stdio import Stdin, write

GRACE_SECONDS = 1  # For the responses that are due when the input ends. A turn is not waited for longer.


class Transport:
    def __init__(self) -> None:
        self._stdin = Stdin()
        self._due: asyncio.Queue[None] = asyncio.Queue()

    async def receive(self) -> dict[str, Any] | None:
        if (message := await self._stdin.receive()) is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.join(), GRACE_SECONDS)
        elif message.get("method") is not None and "id" in message:
            self._due.put_nowait(None)
        return message

    async def send(self, message: dict[str, Any]) -> None:
        write(message)
        if "method" not in message:
            self._due.get_nowait()
            self._due.task_done()

    async def close(self) -> None:
        """Stdout stays open until the process ends."""
