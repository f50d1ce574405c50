"""The running daemon: accepts clients, and decides when to go."""

import logging
import os
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

import trio

from lc_daemon.errors import LcError
from lc_daemon.registry import Registry
from lc_daemon.server.connection import Connection
from lc_daemon.server.housekeeping import keep_house
from lc_daemon.server.installation import Installation
from lc_daemon.server.listening import bound_socket, identity
from lc_daemon.sessions.hub import Hub
from lc_shared import address, errors

logger = logging.getLogger(__name__)

CHECK_SECONDS = 5
GRACE = 0.25  # Seconds after its last work, for the next request of a client that was waiting for that.


class MakingWay(LcError):
    code = errors.MAKING_WAY


class Daemon:
    def __init__(self, state: Path, registry: Registry, nursery: trio.Nursery) -> None:
        self.nursery = nursery
        self.hub = Hub(state, registry, nursery)
        self.socket = address.socket_path(str(state))
        self.installation = Installation()
        self.started = time.time()
        self.connections: set[Connection] = set()
        self.handling = 0  # Requests under way.
        self.draining = False
        self.dismissed = False  # The user has asked it to stop.
        self.leaving = trio.Event()
        self._last_client = trio.current_time()

    def has_work(self, asking: Connection | None = None) -> bool:
        """A client that has only just arrived counts, since its request is on its way."""
        newly = trio.current_time() - 1
        arriving = any(c.opened > newly and c.caller and c is not asking for c in self.connections)
        # A conversation that is stored nowhere would not outlast an upgrade.
        unstored = not self.dismissed and any(
            session.log.path is None for c in self.connections for session in c.following
        )
        return self.hub.busy or self.handling > bool(asking) or arriving or unstored

    def leave(self, reason: str) -> None:
        if not self.leaving.is_set():
            logger.info("Exiting: %s", reason)
            self.leaving.set()

    def check_staying(self) -> None:
        if self.leaving.is_set():
            raise MakingWay("The daemon is exiting. Connect again.")

    def leave_when_idle(self, reason: str) -> None:
        async def drain() -> None:
            while self.has_work():
                while self.has_work():  # noqa: ASYNC110
                    await trio.sleep(0.05)
                await trio.sleep(GRACE)
            self.leave(reason)

        if not self.draining:
            self.draining = True
            self.nursery.start_soon(drain)

    async def run(self, listener: socket.socket, *, owns_socket: bool, idle_seconds: float | None) -> None:
        self.nursery.start_soon(self.hub.serve)
        self.nursery.start_soon(keep_house, self.hub)
        with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:

            async def obey_signals() -> None:
                async for number in signals:
                    self.leave(signal.Signals(number).name)

            async with trio.open_nursery() as front:
                front.start_soon(obey_signals)
                front.start_soon(self._listen, listener, owns_socket)
                if idle_seconds:
                    front.start_soon(self._leave_when_forgotten, idle_seconds)
                await self.leaving.wait()
                front.cancel_scope.cancel()
            await self.hub.aclose()
            async with trio.open_nursery() as farewells:
                for connection in self.connections:
                    farewells.start_soon(connection.flush)
        self.nursery.cancel_scope.cancel()

    async def _listen(self, listener: socket.socket, owns_socket: bool) -> None:
        accepting = trio.SocketListener(trio.socket.from_stdlib_socket(listener))
        lock = address.lock_path(str(self.hub.state))
        our_lock, our_socket = identity(lock), identity(self.socket)
        try:
            while True:
                try:
                    with trio.move_on_after(CHECK_SECONDS):
                        self.nursery.start_soon(self._serve, await accepting.accept())
                except OSError as error:  # Out of descriptors, say. Clients are served when some close.
                    logger.warning("Cannot accept a client: %s", error)
                    await trio.sleep(0.1)
                if identity(lock) != our_lock:
                    return self.leave("the state folder was deleted")
                if owns_socket and identity(self.socket) != our_socket:
                    # Swept away by a cleaner of /tmp. With the lock held, nobody else could make it again.
                    accepting.socket.close()
                    accepting = trio.SocketListener(trio.socket.from_stdlib_socket(bound_socket(self.socket)))
                    our_socket = identity(self.socket)
        finally:
            accepting.socket.close()
            if owns_socket and identity(self.socket) == our_socket:
                with suppress(OSError):
                    os.unlink(self.socket)

    async def _serve(self, stream: trio.SocketStream) -> None:
        async with stream:
            try:
                if address.peer_uid(stream.socket) != os.getuid():  # type: ignore[arg-type]
                    raise PermissionError("it is another user's")
            except OSError as error:  # macOS cannot name a client that has gone already.
                logger.warning("Refused a client: %s", error)
                return
            connection = Connection(self, stream)
            self.connections.add(connection)
            try:
                await connection.serve()
            finally:
                self.connections.discard(connection)
                self._last_client = trio.current_time()
        self.hub.release_idle()

    async def _leave_when_forgotten(self, seconds: float) -> None:
        while trio.current_time() < self._last_client + seconds:
            await trio.sleep(seconds / 10)
            if self.connections or self.has_work():
                self._last_client = trio.current_time()
        self.leave("nothing to do")
