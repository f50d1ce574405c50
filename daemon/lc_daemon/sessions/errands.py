"""What a session does outside its runs: slash commands, the user's own commands, undo and merges."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import trio

from lc_daemon.errors import LcError, UsageError


class Errands:
    def __init__(self, running: Callable[[], bool]) -> None:
        self._running = running
        self._scopes: set[trio.CancelScope] = set()
        self._rearranging = trio.Lock()

    @asynccontextmanager
    async def at_rest(self, command: str) -> AsyncIterator[None]:
        """For a command that rearranges the conversation. A run that starts meanwhile waits for it."""
        async with self._rearranging:
            if self._running():
                raise UsageError(f"{command} has to wait until the run has ended. Stop it, or wait.")
            yield

    async def rearranged(self) -> None:
        """Return once no `at_rest` block is under way."""
        if self._rearranging.locked():
            async with self._rearranging:
                pass

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """For work that stopping the session should end too."""
        with trio.CancelScope() as scope:
            self._scopes.add(scope)
            try:
                yield
            finally:
                self._scopes.discard(scope)
        if scope.cancelled_caught:
            raise LcError("Stopped.")

    def stop(self) -> None:
        for scope in self._scopes:
            scope.cancel()
