"""Makes a list of changes to a workspace, by three-way merge, and says what came of it."""

import os
import shutil
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import trio

from lc_daemon.plugin_api.files import FileSystem
from lc_daemon.workspace.checkpoints.entries import Change, Entry, same
from lc_daemon.workspace.checkpoints.merge import Plan, Tree, plan_merge
from lc_daemon.workspace.checkpoints.records import by_path
from lc_daemon.workspace.checkpoints.store import MB, DamagedError, Store
from lc_daemon.workspace.checkpoints.tracker import Tracker
from lc_daemon.workspace.locks import locked
from lc_shared.methods.changes import Conflicts


@dataclass
class Restored:
    plan: Plan
    refused: bool  # Because of the plan's conflicts or doubts, nothing was changed.
    failures: dict[bytes, str] = field(default_factory=dict)


async def restore(
    tracker: Tracker,
    files: FileSystem,
    changes: Iterable[Change],
    *,
    record: str,
    conflicts: Conflicts = "stop",
    dry_run: bool = False,
) -> Restored:
    """What it does is booked to `record`, so that this can be taken back in turn."""
    steps = await trio.to_thread.run_sync(by_path, changes)
    async with locked(steps), tracker.writing(steps):
        now = await capture(tracker, steps)
        plan = await plan_merge(tracker.store, steps, now, force=conflicts == "force")
        restored = Restored(plan, refused=conflicts == "stop" and bool(plan.conflicts or plan.doubts))
        if not (restored.refused or dry_run):
            with trio.CancelScope(shield=True):
                try:
                    await _write(tracker.store, files, plan, restored.failures)
                finally:
                    await book(tracker, record, {path: now[path] for path in plan.wanted})
    return restored


async def capture(tracker: Tracker, paths: Iterable[bytes]) -> Tree:
    """Save what stands at `paths`, ignored or large as it may be. Nothing stands behind a link."""
    is_real = cache(lambda folder: os.path.realpath(folder) == folder)
    limit = tracker.limits.max_store_mb * MB
    return await trio.to_thread.run_sync(
        lambda: {p: tracker.store.capture(p, limit) if is_real(os.path.dirname(p)) else None for p in paths}
    )


async def book(tracker: Tracker, record: str, before: Tree) -> None:
    """Add to `record` whatever has happened to these paths since they were captured."""
    after = await capture(tracker, before)
    changed = [path for path in before if not same(before[path], after[path])]
    tracker.records.add(record, [Change(path, before[path], after[path]) for path in changed])


async def _write(store: Store, files: FileSystem, plan: Plan, failures: dict[bytes, str]) -> None:
    @contextmanager
    def attempt(path: bytes) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            failures.setdefault(path, error.strerror or str(error))

    paths = sorted(plan.wanted)
    wanted = {path: entry for path in paths if (entry := plan.wanted[path])}
    folders = [path for path, entry in wanted.items() if entry.is_folder]
    others = deque(path for path, entry in wanted.items() if not entry.is_folder)
    for path in paths:
        if (now := plan.now[path]) and now.is_folder:
            with attempt(path):
                _set_folder_mode(path, now.mode | stat.S_IRWXU)
    for path in plan.caches:
        await trio.to_thread.run_sync(shutil.rmtree, path, True)
    for path in reversed(paths):
        if (now := plan.now[path]) and _must_go(path, now, plan.wanted[path]):
            with attempt(path):
                await files.remove(_path(path))
            await trio.lowlevel.checkpoint()
    for path in folders:
        with attempt(path):
            os.makedirs(path, exist_ok=True)
    while others:
        try:
            async for content in store.read([wanted[path] for path in others]):
                with attempt(path := others.popleft()):
                    await files.write(_path(path), content, wanted[path].mode)
        except DamagedError as error:
            failures[others.popleft()] = str(error)
    for path in reversed(folders):  # Last, since a folder may be one that cannot be written in.
        with attempt(path):
            _set_folder_mode(path, wanted[path].mode)


def _must_go(path: bytes, now: Entry, wanted: Entry | None) -> bool:
    if not wanted or stat.S_IFMT(now.mode) != stat.S_IFMT(wanted.mode) or stat.S_ISLNK(now.mode):
        return True
    # Writing in place would fail, or would reach a hard link that did not exist then.
    return now.is_file and (not os.access(path, os.W_OK) or now.linked not in (0, wanted.linked))


def _set_folder_mode(path: bytes, mode: int) -> None:
    if os.path.realpath(path) != path:
        raise NotADirectoryError("It has become a link")
    os.chmod(path, stat.S_IMODE(mode))


def _path(path: bytes) -> Path:
    return Path(os.fsdecode(path))
