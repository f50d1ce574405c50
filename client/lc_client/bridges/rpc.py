"""The socket API on stdio. The bridge says `hello` itself, and carries on from one daemon to the next."""

import asyncio
from contextlib import suppress
from typing import Any

from lc_client.bridges.stdio import Stdin, write
from lc_client.client import Client
from lc_client.errors import ClientError, RemoteError
from lc_client.link import Link
from lc_shared import errors
from lc_shared.events import Event

# The daemon reads no further than this, and a send that blocked would keep its responses from being read.
MAX_UNANSWERED = 256


class Bridge:
    def __init__(self, client: Client) -> None:
        self._link = link = Link(client)
        link.on_event, link.on_loss, link.on_return = self._take, self._lost, self._rejoin
        link.on_error = self._fail
        self._room = asyncio.Semaphore(MAX_UNANSWERED)
        self._hello: dict[str, Any] = {}  # If the caller has said one of its own.
        self._seen: dict[str, int | None] = {}  # For each subscription, the last logged event.
        self._running: set[str] = set()

    async def serve(self) -> None:
        """Return when stdin has ended, and every request has had its response."""
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._link.start()
        self._link.spawn(self._read())
        try:
            await self._ended
        finally:
            await self._link.aclose()

    async def _read(self) -> None:
        stdin = Stdin()
        while (request := await stdin.receive()) is not None:
            await self._room.acquire()
            self._link.spawn(self._relay(request))
        for _ in range(MAX_UNANSWERED):
            await self._room.acquire()
        self._ended.set_result(None)

    async def _relay(self, request: dict[str, Any]) -> None:
        id, method, params = request.get("id"), request.get("method"), request.get("params", {})
        if not (isinstance(method, str) and isinstance(params, dict)):
            write(errors.failure(id, errors.INVALID_REQUEST, "Give a `method`, and `params` as an object."))
        else:
            try:
                response = {"jsonrpc": "2.0", "id": id, "result": await self._call(method, params)}
            except ClientError as error:
                response = errors.failure(id, error.code, str(error))
            if id is not None:
                write(response)
        self._room.release()

    async def _call(self, method: str, params: dict[str, Any]) -> Any:
        await self._link.connect()
        result = await self._link.call(method, **params)
        match method:
            case "hello":
                self._hello = params
            case "session.subscribe":
                self._seen[result["id"]] = result["seq"]
            case "session.unsubscribe":
                self._seen.pop(result["id"], None)
                self._running.discard(result["id"])
        return result

    def _take(self, event: Event) -> None:
        session, seq = event["session"], event.get("seq")
        self._seen[session] = seq if isinstance(seq, int) else self._seen.get(session)
        if event["type"] == "status":
            running = event["status"] in ("running", "waiting")
            (self._running.add if running else self._running.discard)(session)
        write({"jsonrpc": "2.0", "method": "event", "params": event})

    def _lost(self) -> None:
        if self._running:  # It crashed, and only the next one can tell how those runs ended.
            self._running.clear()
            self._link.spawn(self._revive())

    async def _revive(self) -> None:
        with suppress(ClientError):  # The next request tries again, and is told why it fails.
            await self._link.connect()

    async def _rejoin(self) -> None:
        if self._hello:
            with suppress(ClientError):
                await self._link.call("hello", **self._hello)
        for session, seq in list(self._seen.items()):
            start = {"recent": 0} if seq is None else {"since": seq}
            try:
                await self._link.call("session.subscribe", session=session, **start)
            except RemoteError as error:
                if error.code != errors.MAKING_WAY:  # It was removed, or never stored.
                    del self._seen[session]

    def _fail(self, error: Exception) -> None:
        if not self._ended.done():
            self._ended.set_exception(error)
