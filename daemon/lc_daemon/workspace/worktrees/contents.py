"""Listing, copying and comparing the files of a checkout or a worktree. Names are relative to its root."""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path

import trio
from msgspec.structs import replace

from lc_daemon.workspace.checkpoints.adoption import adopt
from lc_daemon.workspace.checkpoints.bulk_program import stamp_of
from lc_daemon.workspace.checkpoints.coverage import is_remade
from lc_daemon.workspace.checkpoints.entries import Entry, ancestors
from lc_daemon.workspace.checkpoints.store import MB, Store
from lc_daemon.workspace.checkpoints.workers import Workers
from lc_daemon.workspace.git import git_names

MAX_FILE = 1000 * MB  # A larger one is copied, but a change to it is not merged.

Contents = dict[bytes, Entry]
Found = dict[bytes, os.stat_result]
Known = Callable[[bytes, os.stat_result], bytes | None]  # A file's content, if the store has it already.


async def sources(root: Path, env: Mapping[str, str], also: Collection[bytes] = ()) -> Found:
    """What git tracks or would offer to add, submodules' files included, without caches and dependencies."""
    tracked, new = await _listed(root, env, "--cached"), await _listed(root, env, "--others")
    top = bytes(root)

    def look() -> Found:
        made = _remade(top, [*tracked, *also], ignored=False)
        names = {*tracked, *also, *(name for name in new if not made(top + b"/" + name))}
        return dict(walk(top, names, skip=lambda path: path.endswith(b"/.git") or made(path)))

    return await trio.to_thread.run_sync(look)


async def ignored_since(
    root: Path, env: Mapping[str, str], moment: int, merged: Contents, authored: Collection[bytes]
) -> list[bytes]:
    """The files written after `moment` that a merge leaves behind, and that no build would make again.

    What is `authored` came from no build, wherever it lies.
    """
    top = bytes(root)
    names = [
        *await _listed(root, env, "--others", "--ignored", "--directory"),
        *(name + b"/.git" for name in await _listed(root, env, "--others")),  # Of nested repositories.
    ]

    def look() -> list[bytes]:
        made = _remade(top, merged, ignored=True)
        files = walk(top, [*authored, *(name for name in names if not made(top + b"/" + name))], skip=made)
        return sorted({name for name, found in files if found.st_ctime_ns > moment and name not in merged})

    return await trio.to_thread.run_sync(look)


def _remade(top: bytes, sources: Iterable[bytes], *, ignored: bool) -> Callable[[bytes], bool]:
    """Says whether a path is build output or a dependency. A folder that holds `sources` is neither."""
    folders = {os.path.dirname(top + b"/" + name) for name in sources}
    kept = {*folders, *(above for folder in folders for above in ancestors(folder))}
    return lambda path: is_remade(path, top, ignored=ignored, kept=kept)


def walk(
    top: bytes, names: Iterable[bytes], skip: Callable[[bytes], bool] = lambda path: False
) -> Iterator[tuple[bytes, os.stat_result]]:
    """The files and links at or below `names`. Nothing is reached through a link, which may lead anywhere."""
    is_real = cache(lambda folder: os.path.realpath(folder) == folder)
    pending = [top + b"/" + name for name in names]
    while pending:
        path = pending.pop()
        try:
            found = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        if not is_real(os.path.dirname(path)):
            continue
        if stat.S_ISDIR(found.st_mode):
            pending += (inner for name in os.listdir(path) if not skip(inner := path + b"/" + name))
        elif stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode):
            yield path[len(top) + 1 :], found


def copy(source: bytes, target: bytes, name: bytes) -> bool:
    """False if it has just been deleted, or is not the user's to read."""
    path = target + b"/" + name
    if not os.path.isdir(folder := os.path.dirname(path)):
        os.makedirs(folder)
    try:
        shutil.copy2(os.fsdecode(source + b"/" + name), os.fsdecode(path), follow_symlinks=False)
    except (FileNotFoundError, PermissionError):
        return False
    return True


def copy_saving(source: bytes, target: bytes, names: Iterable[bytes], store: Store, known: Known) -> Contents:
    """Blocks. The original is looked at after it is copied, so one that was being edited is not trusted."""
    contents = {}
    for name in names:
        trio.from_thread.check_cancelled()
        if copy(source, target, name):
            found = os.lstat(path := target + b"/" + name)
            oid = known(name, os.lstat(source + b"/" + name)) or store.save(path, found, MAX_FILE).oid
            contents[name] = Entry(found.st_mode, found.st_size, oid, stamp_of(found))
    return contents


async def known_to_git(store: Store) -> Known:
    with closing(Workers()) as workers:
        adopted = await adopt(store, workers)
    return lambda name, found: adopted.content(stamp_of(found))


def known_in(contents: Contents) -> Known:
    return lambda name, found: old.oid if (old := _unchanged(contents, name, found)) else None


def save(top: bytes, files: Found, store: Store, before: Contents) -> Contents:
    """Blocks. Only what has been touched since `before` is read."""
    return {
        name: _unchanged(before, name, found)
        or replace(store.save(top + b"/" + name, found, MAX_FILE), linked=0)
        for name, found in files.items()
    }


def _unchanged(contents: Contents, name: bytes, found: os.stat_result) -> Entry | None:
    old = contents.get(name)
    return old if old and old.stamp == stamp_of(found) else None


async def _listed(root: Path, env: Mapping[str, str], *which: str) -> list[bytes]:
    names = await git_names("ls-files", "--exclude-standard", *which, cwd=root, env=env)
    return [name.rstrip(b"/") for name in names]
