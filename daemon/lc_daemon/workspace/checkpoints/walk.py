"""The first half of a scan: finding the folders that differ from the snapshot. No file is opened."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

import trio
from msgspec.structs import replace

from lc_daemon.errors import LcError
from lc_daemon.workspace.checkpoints.bulk_program import Listing, list_folders
from lc_daemon.workspace.checkpoints.coverage import Coverage
from lc_daemon.workspace.checkpoints.entries import IGNORED, KEPT, Entry
from lc_daemon.workspace.checkpoints.inotify import Inotify
from lc_daemon.workspace.checkpoints.snapshot import EMPTY, Folder, Snapshot
from lc_daemon.workspace.checkpoints.workers import Workers

MAX_ENTRIES = 400_000  # In a snapshot, or in one folder. Further folders are not looked into.
MAX_IGNORED_FOLDERS = 2_000
ALONE_SECONDS = 0.01  # What workers take to start, and so how long folders are listed without them.

_MAX_BATCH = 64  # Folders that a worker lists at a time.


class Walk:
    def __init__(self, snapshot: Snapshot, coverage: Coverage, inotify: Inotify, workers: Workers) -> None:
        self._snapshot, self._coverage, self._inotify, self._workers = snapshot, coverage, inotify, workers
        self._growth, self._ignored_folders, self._seconds_alone = 0, 0, 0.0
        # Each folder that differs, without its files' contents as yet. None: it is gone.
        self.found: dict[bytes, Folder | None] = {}

    def run(self, suspects: Iterable[bytes], reconsider: bool) -> None:
        """Blocks. Level by level, since a folder may show that one in it is gone, or is now a link."""
        levels = defaultdict[int, set[bytes]](set)
        for path in suspects:
            levels[path.count(b"/")].add(path)
        while levels:
            depth, new, below = min(levels), {}, []
            for path, listing in self._list(sorted(p for p in levels.pop(depth) if p not in self.found)):
                for name, old in self._compare(path, listing, reconsider):
                    if old and old.oid:
                        below.append(path + b"/" + name)
                    else:
                        new[path + b"/" + name] = self._is_ignored(path)
            if below := below + self._enter(new):
                levels[depth + 1].update(below)

    def ignored_top(self, path: bytes) -> bytes | None:
        """The outermost ignored folder that the folder `path` is or lies in."""
        top = None
        while self._is_ignored(path):
            top, path = path, os.path.dirname(path)
        return top

    def _list(self, paths: list[bytes]) -> Iterator[tuple[bytes, Listing | None]]:
        while paths and (self._seconds_alone < ALONE_SECONDS or len(paths) == 1):
            began = time.perf_counter()
            self._inotify.watch(path := paths.pop())
            yield path, list_folders([path], MAX_ENTRIES)[0]
            self._seconds_alone += time.perf_counter() - began
        jobs, size = [], min(len(paths) // 8 + 1, _MAX_BATCH)
        for start in range(0, len(paths), size):
            for path in (batch := paths[start : start + size]):
                self._inotify.watch(path)
            jobs.append((batch, self._workers.submit(list_folders, batch, MAX_ENTRIES)))
        for batch, job in jobs:
            trio.from_thread.check_cancelled()
            yield from zip(batch, job.result(), strict=True)

    def _compare(
        self, path: bytes, listing: Listing | None, reconsider: bool
    ) -> list[tuple[bytes, Entry | None]]:
        """Returns the folders in it that need a look as well, each with its entry in the snapshot."""
        known = self._snapshot.folders
        old = known.get(path, EMPTY)
        if listing is None:
            if path in known:
                self.found[path] = old  # What it held stays, until it can be read again.
            elif path == self._snapshot.root:
                raise LcError(f"{os.fsdecode(path)} is unreadable, or has over {MAX_ENTRIES:,} entries.")
            else:
                self._keep_as(None, path)
            return []
        names, rows, subfolders = listing
        folders, unsure = {}, []
        for name, (mode, inode) in subfolders.items():
            before = old.folders.get(name)
            folders[name] = Entry(mode, 0, before.oid if before else None, inode)
            if before and before.is_left_out:
                stands = not reconsider
            else:  # It may have been swapped for another, or a crash may have cost the snapshot its record.
                stands = folders[name] == before and path + b"/" + name in known
            if not stands:
                unsure.append((name, before))
        for name in old.folders.keys() - folders.keys():
            for inner, gone in self._snapshot.subtree(path + b"/" + name):
                self.found[inner], self._growth = None, self._growth - gone.size
        if unsure or old is EMPTY or (names, rows, folders) != (old.names, old.rows, old.folders):
            self.found[path] = listed = Folder(names, rows, b"", folders)
            self._growth += listed.size - old.size
        return unsure

    def _enter(self, new: dict[bytes, bool]) -> list[bytes]:
        """Decide how each new folder is kept, and return those that are to be looked into."""
        if not new or self._snapshot.size + self._growth > MAX_ENTRIES:
            return []
        entered = []
        for path, kind in self._coverage.classify(new).items():
            self._ignored_folders += kind == IGNORED
            if kind == KEPT or (kind and self._ignored_folders <= MAX_IGNORED_FOLDERS):
                self._keep_as(kind, path)
                entered.append(path)
        return entered

    def _keep_as(self, kind: bytes | None, path: bytes) -> None:
        siblings, name = self._place(path)
        siblings[name] = replace(siblings[name], oid=kind)

    def _is_ignored(self, path: bytes) -> bool:
        siblings, name = self._place(path)
        return name in siblings and siblings[name].oid == IGNORED

    def _place(self, path: bytes) -> tuple[dict[bytes, Entry], bytes]:
        parent, _, name = path.rpartition(b"/")
        return (self.found.get(parent) or self._snapshot.folders.get(parent, EMPTY)).folders, name
