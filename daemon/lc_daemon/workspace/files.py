"""The files of this machine.

A sandboxed command can swap a folder for a link after lc has judged a path and before lc uses it. So every
operation walks down from `/` by descriptor, and follows no link.
"""

import errno
import os
import stat
from collections.abc import AsyncIterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from itertools import islice
from pathlib import Path

import trio

from lc_daemon.plugin_api.files import Stat
from lc_daemon.scope import Scope
from lc_daemon.workspace.search.output import output_of

_INLINE_BYTES = 256 * 1024  # Less than this costs less than the trip to a thread.
_FILE = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_LISTABLE = os.O_NOFOLLOW | os.O_DIRECTORY
# O_PATH passes through a folder that may be entered but not listed.
_FOLDER = _LISTABLE | getattr(os, "O_PATH", os.O_RDONLY)


class LocalFiles:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    async def resolve(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    async def stat(self, path: Path) -> Stat | None:
        try:
            with _parent(path) as folder:
                found = os.lstat(path.name or ".", dir_fd=folder)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return Stat(found.st_mode, found.st_size, found.st_ctime_ns)

    async def read(self, path: Path, start: int, size: int) -> bytes:
        if size <= _INLINE_BYTES:
            return _read(path, start, size)
        return await trio.to_thread.run_sync(_read, path, start, size)

    async def names(self, folder: Path, limit: int) -> list[str]:
        with _parent(folder) as parent:
            opened = os.open(folder.name or ".", _LISTABLE, dir_fd=parent)
        try:
            with os.scandir(opened) as entries:
                return [entry.name for entry in islice(entries, limit)]
        finally:
            os.close(opened)

    async def write(self, path: Path, data: bytes, mode: int | None) -> None:
        umask = self._scope.caller.umask
        if len(data) <= _INLINE_BYTES:
            _write(path, data, mode, umask)
        else:
            await trio.to_thread.run_sync(_write, path, data, mode, umask)

    async def remove(self, path: Path) -> None:
        with _parent(path) as folder:
            is_folder = stat.S_ISDIR(os.lstat(path.name, dir_fd=folder).st_mode)
            (os.rmdir if is_folder else os.unlink)(path.name, dir_fd=folder)

    def output(self, argv: Sequence[str], cwd: Path) -> AbstractAsyncContextManager[AsyncIterable[bytes]]:
        return output_of(self._scope, argv, cwd)


@contextmanager
def _parent(path: Path, create_with_umask: int | None = None) -> Iterator[int]:
    """A descriptor of the folder that holds `path`."""
    folder = os.open("/", _FOLDER)
    try:
        for name in path.parts[1:-1]:
            try:
                inner = os.open(name, _FOLDER, dir_fd=folder)
            except FileNotFoundError:
                if create_with_umask is None:
                    raise
                inner = _make_folder(name, folder, create_with_umask)
            os.close(folder)
            folder = inner
        yield folder
    finally:
        os.close(folder)


def _make_folder(name: str, parent: int, umask: int) -> int:
    with suppress(FileExistsError):
        os.mkdir(name, dir_fd=parent)
    folder = os.open(name, _LISTABLE, dir_fd=parent)
    os.fchmod(folder, 0o777 & ~umask | os.fstat(folder).st_mode & stat.S_ISGID)
    return folder


@contextmanager
def _regular(name: str, flags: int, folder: int) -> Iterator[int]:
    file = os.open(name, flags | _FILE, 0o600, dir_fd=folder)
    try:
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise OSError(errno.EINVAL, "Not a regular file")
        yield file
    finally:
        os.close(file)


def _read(path: Path, start: int, size: int) -> bytes:
    with _parent(path) as folder:
        if stat.S_ISLNK(os.lstat(path.name, dir_fd=folder).st_mode):
            return os.fsencode(os.readlink(path.name, dir_fd=folder))[start : start + size]
        with _regular(path.name, os.O_RDONLY, folder) as file, open(file, "rb", closefd=False) as stream:
            stream.seek(start)
            return stream.read(size) or b""


def _write(path: Path, data: bytes, mode: int | None, umask: int) -> None:
    with _parent(path, umask) as folder:
        if mode is not None and stat.S_ISLNK(mode):
            os.symlink(data, path.name, dir_fd=folder)
            return
        if mode is not None and stat.S_ISDIR(mode):
            os.close(_make_folder(path.name, folder, ~mode))
            return
        try:
            # Opening it for writing is what respects a read-only file: a rename would not.
            with _regular(path.name, os.O_WRONLY, folder) as old:
                _overwrite(path.name, folder, old, data, mode)
        except FileNotFoundError:
            _swap_in(path.name, folder, None, data, 0o666 & ~umask if mode is None else mode)


def _overwrite(name: str, folder: int, old: int, data: bytes, mode: int | None) -> None:
    """Atomically where a new file can stand in for the old one, and otherwise in place."""
    was = os.fstat(old)
    if was.st_nlink == 1:
        try:
            _swap_in(name, folder, old, data, was.st_mode if mode is None else mode)
            return
        except OSError as error:
            # The folder is not ours to write in, the owner is not ours to give, or the file is a mount.
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EINVAL, errno.EBUSY, errno.EROFS):
                raise
    _fill(old, data)
    if mode not in (None, was.st_mode):
        os.fchmod(old, stat.S_IMODE(mode))


def _swap_in(name: str, folder: int, old: int | None, data: bytes, mode: int) -> None:
    draft = f".lc-{os.urandom(6).hex()}.tmp"
    with _regular(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, folder) as new:
        try:
            _fill(new, data)
            if old is not None:
                _copy_identity(old, new)
            os.fchmod(new, stat.S_IMODE(mode))
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            os.unlink(draft, dir_fd=folder)
            raise


def _copy_identity(old: int, new: int) -> None:
    """The owner, and extended attributes such as access lists."""
    was = os.fstat(old)
    os.fchown(new, was.st_uid, was.st_gid)
    if hasattr(os, "listxattr"):
        with suppress(OSError):  # Not every file system has them.
            for attribute in os.listxattr(old):
                os.setxattr(new, attribute, os.getxattr(old, attribute))


def _fill(file: int, data: bytes) -> None:
    with open(file, "wb", closefd=False) as stream:
        stream.write(data)
        stream.truncate()
