"""One workspace's private git store: the contents of files, byte for byte, under git's own names for them.

Objects are written here and not by git, so that saving a file starts no process and no attribute or
setting can convert it. git reads them, since some are in packs shared with the user's repository.
"""

import errno
import hashlib
import math
import os
import stat
import tempfile
import time
import zlib
from collections.abc import AsyncGenerator, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

import trio

from lc_daemon.errors import LcError
from lc_daemon.reading import tick_of
from lc_daemon.workspace.checkpoints.bulk_program import shared_inode, stamp_of
from lc_daemon.workspace.checkpoints.entries import KEPT, Entry
from lc_daemon.workspace.git import git

MB = 1_000_000

_PIECE = 1 << 20
_BATCH_BYTES = 16 << 20


class DamagedError(LcError):
    pass


class Store:
    def __init__(self, state: Path, root: Path) -> None:
        self.root = root
        self.folder = state / "checkpoints" / hashlib.sha256(bytes(root)).hexdigest()[:24]
        self.objects = self.folder / "objects"
        self.env: Mapping[str, str] = {}  # Its last user's. It leads git to their own attributes.
        self.written = 0  # Bytes added since it was last pruned.
        self.room = math.inf  # What the snapshot alone left of the size limit then.
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for part in ("objects/pack", "refs", "runs", "tmp"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)
        (self.folder / "HEAD").write_text("ref: refs/heads/none\n")  # Its age tells when it was last used.

    async def git(
        self,
        command: str,
        *args: str | Path,
        stdin: bytes | IO[bytes] = b"",
        into: IO[bytes] | None = None,
        ok: Container[int] = (0,),
        settings: Mapping[str, str] | None = None,
    ) -> bytes:
        cwd = self.root if self.root.is_dir() else self.folder
        variables = {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(cwd)}
        return await git(
            command, *args, cwd=cwd, stdin=stdin, into=into, ok=ok, settings=settings, variables=variables
        )

    def capture(self, path: bytes, limit: float) -> Entry | None:
        """What stands at `path` now, saved unless it is unreadable or has more than `limit` bytes. Blocks."""
        try:
            return self.save(path, os.lstat(path), limit)
        except OSError as error:
            absent = error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
            return None if absent else Entry(0, 0, None, 0)

    def save(self, path: bytes, found: os.stat_result, limit: float, held: Container[bytes] = ()) -> Entry:
        """`held` is contents that the store is known to have, if only in a pack."""
        if stat.S_ISDIR(found.st_mode):
            return Entry(found.st_mode, 0, KEPT, found.st_ino)
        oid, age = None, time.time_ns() - found.st_ctime_ns  # Before the reading, which may outlast a tick.
        with suppress(OSError):
            if stat.S_ISLNK(found.st_mode):
                oid = self.put(os.readlink(path))
            elif stat.S_ISREG(found.st_mode) and found.st_size <= limit:
                oid = self._put_file(path, held)
        fresh = oid and age < tick_of(found.st_ctime_ns)
        return Entry(found.st_mode, found.st_size, oid, 0 if fresh else stamp_of(found), shared_inode(found))

    def put(self, data: bytes, held: Container[bytes] = ()) -> bytes:
        oid = _name(data)
        return oid if oid in held or self._has(oid) else self._write(len(data), [data])

    async def sizes(self, oids: Iterable[bytes]) -> dict[bytes, int]:
        """The size of each of these that the store has."""
        asked = list(oids)
        lines = await self.git("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=_lines(asked))
        return {oid: int(size) for oid, size in zip(asked, lines.splitlines(), strict=True) if size.isdigit()}

    async def read(self, entries: Iterable[Entry]) -> AsyncGenerator[bytes]:
        """The content of each, in order, up to one that is damaged. Only a batch is in memory at a time."""
        for batch in _batches(entries):
            asked = _lines(batch)
            output = await self.git("cat-file", "--batch=%(objectsize)", "--buffer", stdin=asked, ok=(0, 128))
            end = -1
            for oid in batch:
                start = output.find(b"\n", end + 1) + 1
                size = output[end + 1 : start - 1]
                end = start + int(size) if size.isdigit() else start
                if _name(output[start:end]) != oid:
                    raise DamagedError(f"A saved file is missing or damaged in {self.folder}.")
                yield output[start:end]
                await trio.lowlevel.checkpoint()

    def path_of(self, oid: bytes) -> str:
        name = oid.hex()
        return f"{self.objects}/{name[:2]}/{name[2:]}"

    def _has(self, oid: bytes) -> bool:
        try:
            return os.stat(self.path_of(oid)).st_size > 0  # A power cut can leave an empty file.
        except FileNotFoundError:
            return False

    def _put_file(self, path: bytes, held: Container[bytes]) -> bytes:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size <= _PIECE:
                return self.put(file.read(size), held)
            return self._write(size, (file.read(min(_PIECE, size - at)) for at in range(0, size, _PIECE)))

    def _write(self, size: int, pieces: Iterable[bytes]) -> bytes:
        header = b"blob %d\0" % size
        digest, packer = hashlib.sha1(header), zlib.compressobj(1)
        descriptor, draft = tempfile.mkstemp(dir=self.folder / "tmp")
        try:
            with open(descriptor, "wb") as file:
                file.write(packer.compress(header))
                for piece in pieces:
                    size -= len(piece)
                    digest.update(piece)
                    file.write(packer.compress(piece))
                file.write(packer.flush())
                self.written += file.tell()
            if size:
                raise OSError("The file shrank while it was read.")
            final = self.path_of(digest.digest())
            os.makedirs(os.path.dirname(final), exist_ok=True)
            os.replace(draft, final)
        except OSError:
            os.unlink(draft)
            raise
        return digest.digest()


def _name(data: bytes) -> bytes:
    digest = hashlib.sha1(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.digest()


def _lines(oids: list[bytes]) -> bytes:
    return "".join(f"{oid.hex()}\n" for oid in oids).encode()


def _batches(entries: Iterable[Entry]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for entry in entries:
        assert entry.oid
        batch.append(entry.oid)
        size += entry.size
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
