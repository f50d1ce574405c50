"""The second half of a scan: getting the contents of new and changed files into the store, within limits."""

import os
import stat
from array import array
from collections import defaultdict
from contextlib import suppress
from copy import copy
from dataclasses import dataclass

import trio
from msgspec.structs import replace

from lc_daemon.settings.schema import Snapshots
from lc_daemon.workspace.checkpoints.adoption import Adopted
from lc_daemon.workspace.checkpoints.bulk_program import ROW
from lc_daemon.workspace.checkpoints.entries import Entry
from lc_daemon.workspace.checkpoints.snapshot import EMPTY, UNSAVED, Folder, Snapshot, split_oids
from lc_daemon.workspace.checkpoints.store import MB, Store
from lc_daemon.workspace.checkpoints.walk import Walk

# What one scan copies at most: in all, and from each ignored folder. Other files are listed unsaved.
# Files that git has too are counted apart, so that they cannot crowd out work that exists nowhere else.
MAX_FILES, MAX_BYTES = 50_000, 500 * MB
MAX_IGNORED_FILES, MAX_IGNORED_BYTES = 1_000, 25 * MB


@dataclass(slots=True)
class _Allowance:
    files: int
    size: float


class Saver:
    def __init__(self, store: Store, snapshot: Snapshot, walk: Walk, limits: Snapshots) -> None:
        self._store, self._snapshot, self._walk = store, snapshot, walk
        self.adopted = Adopted()
        self.folders: dict[bytes, Folder | None] = {}  # What the walk has found, with contents.
        self._file_limit, cap = limits.max_file_mb * MB, limits.max_store_mb * MB
        # A full store still takes edits to sources, and pruning then drops their older versions.
        self._allowance = _Allowance(MAX_FILES, min(MAX_BYTES, cap / 2, max(store.room, cap / 100)))
        self._unshared = copy(self._allowance)
        self._ignored = defaultdict[bytes, _Allowance](
            lambda: _Allowance(MAX_IGNORED_FILES, MAX_IGNORED_BYTES)
        )

    def catch_up(self) -> None:
        """Blocks. The walk may still be going on, in another thread."""
        while found := list(self._walk.found.copy().items())[len(self.folders) :]:
            for path, listed in found:
                self.folders[path] = listed and self._fill(path, listed)

    def _fill(self, path: bytes, listed: Folder) -> Folder:
        old = self._snapshot.folders.get(path, EMPTY)
        if (listed.names, listed.rows) == (old.names, old.rows):
            return replace(listed, oids=old.oids)
        stamps = array("q", listed.rows)[2::3]
        if UNSAVED not in (adopted := self.adopted.contents(stamps)):
            return replace(listed, oids=adopted)
        top, known = self._walk.ignored_top(path), old.files
        allowances = [self._allowance, self._ignored[top]] if top else [self._allowance]
        rows, oids = bytearray(listed.rows), list(split_oids(adopted))
        for at, name in enumerate(listed.names.split(b"\0")):
            if oids[at] != UNSAVED:
                continue
            entry = known.get(name)
            if not entry or entry.stamp != stamps[at]:
                payers = [self._unshared] if stamps[at] in self.adopted.unshared else allowances
                # One that was too fresh to have a stamp has been paid for.
                entry = self._save(path + b"/" + name, [] if entry and not entry.stamp else payers)
            if entry:
                ROW.pack_into(rows, at * ROW.size, entry.mode, entry.linked, entry.size, entry.stamp)
                oids[at] = entry.oid or UNSAVED
        return replace(listed, rows=bytes(rows), oids=b"".join(oids))

    def _save(self, path: bytes, allowances: list[_Allowance]) -> Entry | None:
        """None if it has gone since it was listed, which the next scan will see."""
        trio.from_thread.check_cancelled()
        with suppress(OSError):
            if not stat.S_ISDIR((found := os.lstat(path)).st_mode):
                allowed = all(each.files > 0 and each.size >= found.st_size for each in allowances)
                entry = self._store.save(path, found, self._file_limit if allowed else -1, self.adopted.held)
                for each in allowances if entry.oid and entry.oid not in self.adopted.held else ():
                    each.files, each.size = each.files - 1, each.size - entry.size
                return entry
        return None
