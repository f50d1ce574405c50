"""What stands at a path, and how that changed. Paths are absolute, and bytes since they need not be text."""

import os
import re
import stat
from collections.abc import Iterator

from msgspec import Struct

# A folder has no content of its own, so its `oid` says how the files in it are kept.
KEPT = b"kept"
IGNORED = b"ignored"  # By git. Its files are saved only as far as a small allowance goes.

_CACHE = re.compile(rb"__pycache__|\.(pytest|mypy|ruff)_cache")
HEAD_LOG = ".git/logs/HEAD"  # It grows with each commit, reset and change of branch.


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """A file, a link or a folder."""

    mode: int
    size: int
    oid: bytes | None  # Its content in the store. None: not saved, or for a folder not looked into.
    stamp: int  # While this is the same, so is the content. 0: it has to be read to know.
    linked: int = 0  # If the file has other names, a number that they all share.

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_left_out(self) -> bool:
        return self.oid is None and self.is_folder


class Change(Struct, frozen=True, array_like=True, gc=False):
    path: bytes
    before: Entry | None
    after: Entry | None
    sure: bool = True  # False: someone other than the run may have made it.

    @property
    def is_of_cache(self) -> bool:
        """Python's caches turn up beside any source, and nobody misses one."""
        sides = filter(None, (self.before, self.after))
        return bool(_CACHE.fullmatch(os.path.basename(self.path))) and all(side.is_left_out for side in sides)

    @property
    def is_linked(self) -> bool:
        return any(entry and entry.linked for entry in (self.before, self.after))

    def reverse(self) -> "Change":
        return Change(self.path, self.after, self.before, self.sure)


def unseen_change(path: bytes) -> Change:
    """Something at or below `path` changed, or may have, and no snapshot shows what."""
    return Change(path, Entry(stat.S_IFDIR, 0, None, 1), Entry(stat.S_IFDIR, 0, None, 2))


def same(one: Entry | None, other: Entry | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.mode != other.mode:
        return False
    if one.oid is None or other.oid is None:
        return one.stamp == other.stamp
    return one.is_folder or one.oid == other.oid


def ancestors(path: bytes) -> Iterator[bytes]:
    """The folders above `path`, nearest first."""
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def within(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder + b"/")
