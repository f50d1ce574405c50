"""The client, for an event loop. It outlives the daemon at its other end."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lc_client.client import GONE, Client, result_of
from lc_client.errors import ClientError, Disconnected

if TYPE_CHECKING:
    from lc_shared.events import Event
    from lc_shared.methods.terminal import Changed

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 3.0
WATCH_PAUSE = 0.2


class Link:
    """A daemon that has gone is not started again until it is needed: someone may have stopped it."""

    def __init__(self, client: Client, reconnect: Callable[..., Client] = Client) -> None:
        self.client, self._reconnect = client, reconnect
        self.on_event: Callable[[Event], None] = lambda event: None
        self.on_loss: Callable[[], None] = lambda: None
        self.on_return: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0)
        self.on_error: Callable[[Exception], None] = lambda error: None
        self._up = asyncio.Event()
        self._connecting = asyncio.Lock()
        self._responses: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def connected(self) -> bool:
        return self._up.is_set()

    def start(self) -> None:
        self._up.set()
        self.spawn(self._listen())

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run `work` beside the interface. If it fails, the user is told and all else goes on."""

        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                self.on_error(error)

        self._tasks.add(task := asyncio.create_task(guarded()))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # It may have been cancelled before it began.

    async def call(self, method: str, /, **params: Any) -> Any:
        if not self.connected:
            raise Disconnected(GONE)
        future = asyncio.get_running_loop().create_future()
        self._responses[self.client.request(method, **params)] = future
        return result_of(await future)

    async def connect(self, *, start: bool = True) -> None:
        async with self._connecting:
            if not self.connected:
                self.client = await asyncio.to_thread(self._reconnect, start=start)
                self.start()
                await self.on_return()

    async def watch(self, tell: Callable[[Changed], Awaitable[float | None]]) -> None:
        """Call `tell` after each change to any session. It may return the seconds to wait at most."""
        params: dict[str, float] = {}
        while await self._up.wait():
            try:
                changed = await self.call("session.watch", **params)
                timeout = await tell(changed)
                params = {"after": changed["change"]} | ({"timeout": timeout} if timeout else {})
            except ClientError:  # The daemon has gone, or a session that `tell` asked about.
                params = {}
            await asyncio.sleep(WATCH_PAUSE)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self.client.close()

    async def _listen(self) -> None:
        client, loop, readable = self.client, asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(descriptor := client.fileno(), readable.set)
        try:
            with suppress(Disconnected):
                while client.pending or await readable.wait():
                    for message in client.receive_ready():
                        await self._take(message)
                    # The reader may have fired again for the very bytes that were just taken.
                    loop.remove_reader(descriptor)
                    readable.clear()
                    loop.add_reader(descriptor, readable.set)
        finally:
            loop.remove_reader(descriptor)
        self._up.clear()
        client.close()
        while self._responses:
            if not (future := self._responses.popitem()[1]).done():
                future.set_exception(Disconnected("The daemon went before it answered."))
        self.on_loss()
        await self._await_daemon()

    async def _take(self, message: dict[str, Any]) -> None:
        if "method" in message:
            try:
                self.on_event(message["params"])
            except Exception as error:  # One event that cannot be shown must not end the stream.
                self.on_error(error)
        elif (future := self._responses.pop(message["id"], None)) and not future.done():
            future.set_result(message)
            await asyncio.sleep(0)  # Its caller sees it before the events that came after it.

    async def _await_daemon(self) -> None:
        pause = FIRST_PAUSE
        while not self.connected:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, LONGEST_PAUSE)
            with suppress(ClientError):
                await self.connect(start=False)
