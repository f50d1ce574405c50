"""Making a first snapshot cheap: a tracked file that is as git last saw it need not be read or copied.

The repository's objects are hard-linked into the store. Borrowing them through git's alternates would
leave snapshots at the mercy of the user's `git gc`.
"""

import os
import shutil
import struct
import tempfile
from array import array
from binascii import hexlify, unhexlify
from collections.abc import Set
from contextlib import suppress
from functools import cached_property, partial
from itertools import compress, count
from operator import ne
from pathlib import Path

import trio

from lc_daemon.workspace.checkpoints.bulk_program import share_objects
from lc_daemon.workspace.checkpoints.snapshot import UNSAVED, split_oids
from lc_daemon.workspace.checkpoints.store import MB, Store
from lc_daemon.workspace.checkpoints.workers import Workers
from lc_daemon.workspace.git import GitError, git

LARGE_INDEX = MB // 2  # About 5,000 files. A smaller one is read sooner than a worker starts.
MAX_INDEX = 500 * MB

# These attributes can change a file's bytes and not its size. Other conversions are caught by the size.
_CONVERTED = ":(exclude,attr:!filter !ident !working-tree-encoding)"


class Adopted:
    """The files of git's index whose exact contents the store has. Each is known by its stamp."""

    def __init__(self, stamps: bytes = b"", oids: bytes = b"", unfit: Set[bytes] = frozenset()) -> None:
        self._stamps, self._oids = array("q", stamps), oids
        self.unshared: set[int] = set()  # The stamps of the rest, which git could still check out again.
        if unfit:
            for at in compress(count(), map(unfit.__contains__, split_oids(oids))):
                self.unshared.add(self._stamps[at])
                self._stamps[at] = 0
        self._places = {stamp: at for at, stamp in enumerate(self._stamps) if stamp}

    def content(self, stamp: int) -> bytes | None:
        at = self._places.get(stamp)
        return None if at is None else self._oids[20 * at : 20 * at + 20]

    def contents(self, stamps: "array[int]") -> bytes:
        """Those of a folder's files, joined. Most often the index has them in a row, and in this order."""
        start = self._places.get(stamps[0], 0) if stamps else 0
        if self._stamps[start : (end := start + len(stamps))] == stamps:
            return self._oids[20 * start : 20 * end]
        return b"".join([self.content(stamp) or UNSAVED for stamp in stamps])

    @cached_property
    def held(self) -> set[bytes]:
        """Every content. A file that has only been touched since git saw it needs no second copy."""
        return set(compress(split_oids(self._oids), self._stamps))


async def adopt(store: Store, workers: Workers) -> Adopted:
    if (store.root / ".git").exists():
        failures = (GitError, OSError, ValueError, struct.error)  # Then the files are simply read.
        with suppress(*failures), tempfile.TemporaryDirectory(dir=store.folder) as scratch:
            return await _adopt(store, workers, Path(scratch))
    return Adopted()


async def _adopt(store: Store, workers: Workers, scratch: Path) -> Adopted:
    questions = ("--show-object-format", "--git-path", "objects", "--git-path", "index")
    algorithm, *paths = os.fsdecode(await git("rev-parse", *questions, cwd=store.root)).splitlines()
    objects, original = (store.root / path for path in paths)
    if algorithm != "sha1" or not original.is_file() or original.stat().st_size > MAX_INDEX:
        return Adopted()
    written, index = original.stat().st_mtime_ns, scratch / "index"
    try:
        os.link(original.resolve(), index)  # git never changes an index, but replaces it.
    except OSError:
        await trio.to_thread.run_sync(shutil.copy2, original, index)
    on_index = {"GIT_INDEX_FILE": str(index)}
    if any(original.parent.glob("sharedindex.*")):
        await git("update-index", "--no-split-index", cwd=store.root, variables=on_index)

    arguments = bytes(index), written, bytes(objects), bytes(store.objects)
    job = workers.submit(share_objects, *arguments) if index.stat().st_size > LARGE_INDEX else None
    converted = await git(
        "ls-files", "-z", "--stage", "--", _CONVERTED, cwd=store.root, env=store.env, variables=on_index
    )
    shared = job.result if job else partial(share_objects, *arguments)
    stamps, oids, unchecked, expected = await trio.to_thread.run_sync(shared)
    sizes = await _sizes(store, unchecked, scratch)

    def gather() -> Adopted:
        unfit = {unhexlify(line.split()[1]) for line in converted.split(b"\0")[:-1]}
        if sizes != expected:
            unfit.update(compress(split_oids(unchecked), map(ne, sizes.splitlines(), expected.split())))
        return Adopted(stamps, oids, unfit)

    return await trio.to_thread.run_sync(gather)


async def _sizes(store: Store, oids: bytes, scratch: Path) -> bytes:
    """A line for each of `oids`. It goes through files, since a pipe would wake us for every 4 kB."""
    (scratch / "oids").write_bytes(hexlify(oids, b"\n", 20))
    with (scratch / "oids").open("rb") as asked, (scratch / "sizes").open("wb") as told:
        await store.git("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=asked, into=told)
    return (scratch / "sizes").read_bytes()
