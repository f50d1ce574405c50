"""Brings a snapshot up to date, reading only the folders that may have changed and the files that did."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress

import trio

from lc_daemon.errors import cause_of
from lc_daemon.settings.schema import Snapshots
from lc_daemon.workspace.checkpoints.adoption import adopt
from lc_daemon.workspace.checkpoints.coverage import Coverage
from lc_daemon.workspace.checkpoints.entries import Change, same
from lc_daemon.workspace.checkpoints.inotify import Inotify
from lc_daemon.workspace.checkpoints.saver import Saver
from lc_daemon.workspace.checkpoints.snapshot import EMPTY, Folder, Snapshot
from lc_daemon.workspace.checkpoints.store import Store
from lc_daemon.workspace.checkpoints.walk import Walk
from lc_daemon.workspace.checkpoints.workers import Workers


class Scanner:
    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self._store, self._snapshot = store, snapshot
        self._inotify = Inotify(snapshot.root)
        self._suspects: set[bytes] | None = None  # The folders to read again. None: all of them.
        self._root_inode = 0

    def is_current(self) -> bool:
        """Whether it is certain that nothing has changed since the last scan."""
        changed, inode = self._inotify.changed(), 0
        with suppress(OSError):
            inode = os.stat(self._snapshot.root).st_ino
        if changed is None or inode != self._root_inode:
            self._suspects, self._root_inode = None, inode
        elif self._suspects is not None:
            self._suspects |= changed
        return self._suspects == set()

    async def scan(self, limits: Snapshots, *, reconsider: bool) -> list[Change]:
        """What changed since the last scan. `reconsider` has a full scan judge left-out folders again."""
        self.is_current()
        suspects, self._suspects = self._suspects, None  # It stays None if this is cut short.
        known = self._snapshot.folders.keys()
        if suspects is None:
            changes = await self._scan(known, limits, reconsider)
        else:
            changes = await self._scan(filter(known.__contains__, suspects), limits, False)
            if any(change.is_linked for change in changes):
                changes += await self._scan(known, limits, False)  # The file's other names got no event.
        self._suspects = set()
        return [change for change in changes if not same(change.before, change.after)]

    def close(self) -> None:
        self._inotify.close()

    async def _scan(self, suspects: Iterable[bytes], limits: Snapshots, reconsider: bool) -> list[Change]:
        """Until its last step, the snapshot stays as it was."""
        snapshot, first = self._snapshot, self._snapshot.root not in self._snapshot.folders
        with closing(Workers()) as workers:
            walk = Walk(snapshot, Coverage(self._store), self._inotify, workers)
            saver = Saver(self._store, snapshot, walk, limits)
            if first:
                await self._begin(walk, saver, workers)

            def work() -> list[Change]:
                if not first:
                    walk.run(suspects, reconsider)
                saver.catch_up()
                changes = [] if first else list(_differences(snapshot.folders, saver.folders))
                snapshot.update(saver.folders)
                return changes

            return await trio.to_thread.run_sync(work)

    async def _begin(self, walk: Walk, saver: Saver, workers: Workers) -> None:
        """Learn what git has while the whole workspace is being listed."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(trio.to_thread.run_sync, walk.run, [self._snapshot.root], False)
                saver.adopted = await adopt(self._store, workers)
                await trio.to_thread.run_sync(saver.catch_up)
        except ExceptionGroup as group:
            raise cause_of(group) from None


def _differences(old: Mapping[bytes, Folder], new: Mapping[bytes, Folder | None]) -> Iterator[Change]:
    for path, folder in new.items():
        before, after = ({**each.files, **each.folders} for each in (old.get(path, EMPTY), folder or EMPTY))
        for name in before.keys() | after.keys():
            if before.get(name) != after.get(name):
                yield Change(path + b"/" + name, before.get(name), after.get(name))
