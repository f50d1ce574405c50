"""One session's side of the tracking: it says when the session's run changes files or runs a command."""

import os
import stat
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import trio

from lc_daemon.errors import LcError, ToolError
from lc_daemon.scope import Scope
from lc_daemon.workspace.checkpoints.authors import Command
from lc_daemon.workspace.checkpoints.bulk_program import stamp_of
from lc_daemon.workspace.checkpoints.coverage import is_remade
from lc_daemon.workspace.checkpoints.entries import HEAD_LOG, ancestors, unseen_change
from lc_daemon.workspace.checkpoints.reach import changes_nothing
from lc_daemon.workspace.checkpoints.restore import book, capture
from lc_daemon.workspace.checkpoints.snapshot import Snapshot
from lc_daemon.workspace.checkpoints.tracker import Tracker
from lc_daemon.workspace.checkpoints.trackers import tracker_for
from lc_daemon.workspace.command_line import studying


def record_name(session: str, run: int) -> str:
    return f"{session}-{run}"


class Checkpoints:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._ended = 0  # The last run that has ended.
        self._changing = False  # The current run may have changed something.
        self._warning = ""
        self.on_behalf_of: Checkpoints | None = None  # A sub-agent's changes are those of its parent's run.

    @property
    def tracker(self) -> Tracker:
        tracker = tracker_for(self._scope.state, self._scope.root, self._scope.settings.snapshots)
        tracker.store.env = self._scope.caller.env
        return tracker

    @asynccontextmanager
    async def changing(self, paths: Iterable[Path]) -> AsyncIterator[None]:
        """Around a file tool's write. It needs no snapshot of the workspace, and works outside it too."""
        if not self._scope.settings.snapshots.enabled:
            yield
            return
        record = self._record()
        touched = {each for path in paths for each in _with_missing_folders(bytes(path))}
        touched |= await self._other_names(touched)
        async with self.tracker.writing(touched):
            before = await capture(self.tracker, touched)
            for path, entry in before.items():
                if entry and entry.oid is None:
                    raise ToolError(
                        f"{os.fsdecode(path)} could not be saved for undo, so nothing was changed."
                    )
            try:
                yield
            finally:
                with trio.CancelScope(shield=True):
                    if record:
                        await book(self.tracker, record, before)

    @asynccontextmanager
    async def command(self, text: str) -> AsyncIterator[Command | None]:
        """Around a command, for as long as any process of it lives."""
        scope = self._scope
        wanted = scope.settings.snapshots.enabled and scope.mode != "read-only"
        if not wanted or await studying(text, lambda: changes_nothing(text)):
            yield None
            return
        command = Command(self._record(), os.fsencode(text), bytes(scope.caller.cwd), started=0)
        uncovered: dict[bytes, int | None] = {}
        with self._best_effort():
            if scope.too_wide:
                raise LcError(f"{scope.root} is too wide for snapshots. Start lc in a project's folder.")
            await self.tracker.start(command)
            snapshot = self.tracker.snapshot
            uncovered = await studying(
                text, lambda: {path: _stamp(path) for path in _uncovered(command, snapshot)}
            )
        try:
            yield command
        finally:
            with trio.CancelScope(shield=True), self._best_effort():
                await self.tracker.finish([command])
                unseen = [unseen_change(path) for path, stamp in uncovered.items() if _stamp(path) != stamp]
                if command.record and unseen:
                    self.tracker.records.add(command.record, unseen)

    async def end_run(self) -> None:
        if self._changing:
            record = record_name(self._scope.session, self._scope.run)
            with trio.CancelScope(shield=True), self._best_effort():
                await self.tracker.end_run(record)
                if self.tracker.records.has(record):
                    self._scope.journal.record({"type": "data", "key": "changes", "value": record})
        self._ended, self._changing = self._scope.run, False

    async def first_unheld(self, paths: Iterable[Path]) -> Path | None:
        """Something at or below `paths` that undo could not bring back after a command, bar build output."""
        scope, root = self._scope, bytes(self._scope.root)
        unsaved = [
            bytes(path) for path in paths if os.path.lexists(path) and not is_remade(bytes(path), root)
        ]
        if unsaved and scope.settings.snapshots.enabled and not scope.too_wide:
            with suppress(LcError, OSError):
                await self.tracker.scan()
                unsaved = [each for path in unsaved for each in self.tracker.snapshot.unsaved(path)]
        return next((Path(os.fsdecode(path)) for path in unsaved if not is_remade(path, root)), None)

    def _record(self) -> str | None:
        """Where changes are booked now. What a slash command does between runs is the user's own doing."""
        if self.on_behalf_of:
            return self.on_behalf_of._record()
        if self._scope.run == self._ended:
            return None
        self._changing = True
        return record_name(self._scope.session, self._scope.run)

    async def _other_names(self, paths: Iterable[bytes]) -> set[bytes]:
        """A write shows under every hard link to its file, and the links may be broken before an undo."""
        shared = set(filter(None, map(_shared_inode, paths)))
        if not shared or self._scope.too_wide:
            return set()
        with self._best_effort():
            await self.tracker.scan()
        linked = [path for path, entry in self.tracker.snapshot.walk(bytes(self._scope.root)) if entry.linked]
        return await trio.to_thread.run_sync(
            lambda: {path for path in linked if _shared_inode(path) in shared}
        )

    @contextmanager
    def _best_effort(self) -> Iterator[None]:
        """A command runs even without a snapshot, since it may be what frees a full disk."""
        try:
            yield
        except (LcError, OSError) as error:
            with suppress(OSError):
                if record := self._record():
                    self.tracker.records.add(record, [unseen_change(bytes(self._scope.root))])
            if (text := f"What commands change cannot be undone: {error}") != self._warning:
                self._warning = text
                self._scope.journal.record({"type": "notice", "text": text})


def _uncovered(command: Command, snapshot: Snapshot) -> list[bytes]:
    """What it says that it writes where no snapshot looks. Undo can then at least name it."""
    named = [os.fsencode(path) for path in command.reach.paths if not path.startswith("/dev/")]
    head = [os.path.join(snapshot.root, HEAD_LOG.encode())] if b"git" in command.text else []
    return [path for path in named if not snapshot.covers(path)] + head


def _with_missing_folders(path: bytes) -> Iterator[bytes]:
    yield path
    yield from takewhile(lambda folder: not os.path.lexists(folder), ancestors(path))


def _shared_inode(path: bytes) -> tuple[int, int] | None:
    with suppress(OSError):
        if stat.S_ISREG((found := os.lstat(path)).st_mode) and found.st_nlink > 1:
            return found.st_dev, found.st_ino
    return None


def _stamp(path: bytes) -> int | None:
    try:
        return stamp_of(os.lstat(path))
    except OSError:
        return None
