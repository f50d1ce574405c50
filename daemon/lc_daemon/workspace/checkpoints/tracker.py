"""Follows one workspace for all the sessions in it, and books each change to the run that made it."""

import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager

import trio
from msgspec.structs import replace

from lc_daemon.settings.schema import Snapshots
from lc_daemon.workspace.checkpoints import pruning
from lc_daemon.workspace.checkpoints.authors import Command, authors, authors_before_crash
from lc_daemon.workspace.checkpoints.entries import Change
from lc_daemon.workspace.checkpoints.records import Records
from lc_daemon.workspace.checkpoints.running import Running
from lc_daemon.workspace.checkpoints.scanner import Scanner
from lc_daemon.workspace.checkpoints.snapshot import Snapshot
from lc_daemon.workspace.checkpoints.store import Store

logger = logging.getLogger(__name__)

IDLE_SECONDS = 600  # Then its memory and its watches are given back.


class Tracker:
    def __init__(self, store: Store, limits: Snapshots, peers: Iterable["Tracker"]) -> None:
        self._peers = peers  # All that are open, whose stores must stay.
        self.store, self.limits, self.used = store, limits, 0.0
        self.serving = trio.CancelScope()
        self.records = Records(store)
        self.snapshot = Snapshot(store)
        self._scanner = Scanner(store, self.snapshot)
        self._running = Running(store.folder)
        self._writes: list[Collection[bytes]] = []  # The paths that lc itself is writing.
        self._lock = trio.Lock()
        self._scans_begun = self._last_whole_scan = 0
        self._run_ended = trio.Event()
        # The sandbox makes and removes these two as mount points.
        self._mount_points = {bytes(store.root / name) for name in (".git", ".lc")}

    async def scan(self) -> None:
        """Bring the snapshot up to date. Those who ask at the same time share one scan."""
        if not self._lock.locked() and self._scanner.is_current():
            return
        asked_after = self._scans_begun
        async with self._lock:
            if self._last_whole_scan > asked_after or self._scanner.is_current():
                return
            self._scans_begun += 1
            running = self._running
            quiet = not (running.commands or running.cut_off)
            # A scan that is cut short forgets what it found, so only one with nothing to book may be.
            with trio.CancelScope(shield=not quiet):
                await self._load()
                changes = await self._scanner.scan(self.limits, reconsider=quiet)
                await trio.to_thread.run_sync(self._book, changes)
            self._last_whole_scan = self._scans_begun

    async def catch_up(self) -> None:
        """Book what running commands, or those that a crash cut off, have changed so far."""
        if self._running.commands or self._running.cut_off:
            await self.scan()

    async def start(self, command: Command) -> None:
        await self.scan()
        command.started = time.time()
        self._running.add(command)

    async def finish(self, commands: list[Command]) -> None:
        if commands := [command for command in commands if command in self._running.commands]:
            try:
                await self.scan()
            finally:
                self._running.remove(commands)

    async def end_run(self, record: str) -> None:
        """What its background commands change from now on is nobody's."""
        await self.finish([command for command in self._running.commands if command.record == record])
        self._run_ended.set()

    @asynccontextmanager
    async def writing(self, paths: Collection[bytes]) -> AsyncIterator[None]:
        """lc itself changes `paths`, so no command is to be blamed for them, and nothing is to be pruned."""
        await self.catch_up()
        async with self._lock:
            self._writes.append(paths)
        try:
            yield
        finally:
            try:
                with trio.CancelScope(shield=True):
                    await self.catch_up()
            finally:
                self._writes.remove(paths)

    async def serve(self) -> None:
        """Tidy up after runs, until the workspace has been idle for a while."""
        while self.busy or trio.current_time() - self.used < IDLE_SECONDS:
            with trio.move_on_after(IDLE_SECONDS / 2):
                await self._run_ended.wait()
            self._run_ended = trio.Event()
            try:
                self._running.rest()
                if pruning.is_due(self.store, self.limits):
                    await self.prune()
            except Exception:
                logger.exception("The snapshots of %s could not be pruned", self.store.root)

    async def prune(self) -> None:
        async with self._lock:
            if not self._writes:
                await self._load()
                await trio.to_thread.run_sync(pruning.prune, self.store, self.snapshot, self.limits)
        in_use = {tracker.store.folder for tracker in self._peers}
        await trio.to_thread.run_sync(pruning.remove_unused, self.store.folder.parent, in_use, self.limits)

    def close(self) -> None:
        self._scanner.close()
        self._running.rest()

    @property
    def busy(self) -> bool:
        return bool(self._running.commands or self._writes or self._lock.locked())

    async def _load(self) -> None:
        if not self.snapshot.folders:
            await trio.to_thread.run_sync(self.snapshot.load)

    def _book(self, changes: list[Change]) -> None:
        running, booked = self._running, defaultdict[str | None, list[Change]](list)
        now, crashed = time.time(), running.crashed if running.cut_off else None
        for change in changes:
            if any(change.path in paths for paths in self._writes):
                continue
            if change.path in self._mount_points and not _was_moved(change, changes):
                continue
            if running.cut_off:
                found = authors_before_crash(change, running.cut_off, crashed)
            else:
                found = authors(change, running.commands, now)
            for record, sure in found.items():
                booked[record].append(replace(change, sure=sure))
        for record, its_changes in booked.items():
            if record:
                self.records.add(record, its_changes)
        self.snapshot.write()
        if running.cut_off:
            running.forget_crash()


def _was_moved(change: Change, changes: list[Change]) -> bool:
    """As by `mv .git old`. Undo must know, or it would take `old` for new and remove it."""
    arrivals = (other.after.stamp for other in changes if other.after and other is not change)
    return change.before is not None and change.before.stamp in arrivals
