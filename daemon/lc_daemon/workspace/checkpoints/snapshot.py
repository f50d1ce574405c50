"""The latest snapshot of a workspace: every path in it. It is kept on disk too, for the next daemon."""

import os
import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache

from msgspec import Struct

from lc_daemon.workspace.checkpoints import frames
from lc_daemon.workspace.checkpoints.bulk_program import ROW
from lc_daemon.workspace.checkpoints.entries import Entry, ancestors, within
from lc_daemon.workspace.checkpoints.store import Store

UNSAVED = bytes(20)  # In the place of an object's name.


class Folder(Struct, frozen=True, array_like=True, gc=False):
    """Its files stay packed as they were listed: that takes little memory, and compares at one go."""

    names: bytes  # These two are as in a `Listing`.
    rows: bytes
    oids: bytes  # Their contents, joined.
    folders: dict[bytes, Entry]

    @property
    def size(self) -> int:
        return len(self.rows) // ROW.size + len(self.folders)

    @property
    def files(self) -> Mapping[bytes, Entry]:
        return _unpack(self.names, self.rows, self.oids)


EMPTY = Folder(b"", b"", b"", {})


def split_oids(oids: bytes) -> tuple[bytes, ...]:
    return struct.Struct("20s" * (len(oids) // 20)).unpack(oids)


@lru_cache(32)
def _unpack(names: bytes, rows: bytes, oids: bytes) -> Mapping[bytes, Entry]:
    columns = zip(names.split(b"\0"), ROW.iter_unpack(rows), split_oids(oids), strict=bool(names))
    return {
        name: Entry(mode, size, None if oid == UNSAVED else oid, stamp, linked)
        for name, (mode, linked, size, stamp), oid in columns
    }


class Snapshot:
    def __init__(self, store: Store) -> None:
        self.root = bytes(store.root)
        self.folders: dict[bytes, Folder] = {}
        self._unwritten: set[bytes] = set()  # The folders that the file is behind on.
        self._file = store.folder / "snapshot"
        self._superseded = 0
        self.size = 0  # The number of paths.

    def load(self) -> None:
        saved = frames.load(self._file, tuple[bytes, Folder | None])
        self.folders = {path: folder for path, folder in dict(saved).items() if folder}
        self.size = sum(folder.size for folder in self.folders.values())
        self._superseded = len(saved) - len(self.folders)

    def update(self, folders: Mapping[bytes, Folder | None]) -> None:
        """None: that folder is gone."""
        for path, folder in folders.items():
            self.size += (folder or EMPTY).size - self.folders.get(path, EMPTY).size
            if folder:
                self.folders[path] = folder
            else:
                self.folders.pop(path, None)
        self._unwritten.update(folders)

    def write(self) -> None:
        """Append the folders that changed, or start the file afresh once most of it is out of date."""
        self._superseded += len(self._unwritten)
        if self._superseded > len(self.folders) + 100:
            frames.replace(self._file, self.folders.items())
            self._superseded = 0
        elif self._unwritten:
            frames.append(self._file, ((path, self.folders.get(path)) for path in self._unwritten))
        self._unwritten.clear()
        _unpack.cache_clear()

    def entry(self, path: bytes) -> Entry | None:
        parent, name = os.path.split(path)
        folder = self.folders.get(parent, EMPTY)
        return folder.folders.get(name) or folder.files.get(name)

    def walk(self, top: bytes) -> Iterator[tuple[bytes, Entry]]:
        """Everything below `top`."""
        for path, folder in self.subtree(top):
            for name, entry in (*folder.files.items(), *folder.folders.items()):
                yield path + b"/" + name, entry

    def subtree(self, top: bytes) -> Iterator[tuple[bytes, Folder]]:
        """`top` and the folders below it, as far as they were looked into."""
        pending = [top]
        while pending:
            if folder := self.folders.get(path := pending.pop()):
                yield path, folder
                pending += (path + b"/" + name for name in folder.folders)

    def covers(self, path: bytes) -> bool:
        """Whether a change to `path` would be seen."""
        above = filter(None, map(self.entry, ancestors(path)))
        return within(path, self.root) and not any(entry.is_left_out for entry in above)

    def unsaved(self, path: bytes) -> list[bytes]:
        """The files and whole folders, at or below `path`, whose content is not in the store."""
        entry = self.entry(path)
        if path != self.root and not (entry and entry.oid):
            return [path]
        return [inner for inner, found in self.walk(path) if found.oid is None]
