"""Whose a change was.

The workspace is scanned whenever a command starts or ends. So a change was made either by one of the
commands that were running since the last scan, or by someone outside lc. In the sandbox on Linux a
command's trace tells them apart. Elsewhere what it says that it writes must do, and failing that, a command
that has run only briefly is taken for the author.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from lc_daemon.workspace.checkpoints.coverage import is_build_file
from lc_daemon.workspace.checkpoints.entries import Change, ancestors
from lc_daemon.workspace.checkpoints.reach import Reach
from lc_daemon.workspace.trace import Trace

BRIEF_SECONDS = 3
WRITING_SECONDS = 3  # From opening a file to the last write that is surely the command's.
_DYING_SECONDS = 0.25  # How long a command may outlive a daemon that crashed.

Authors = dict[str | None, bool]  # For each run that may have made a change, whether it surely did.


class Command(Struct, dict=True, eq=False):
    """One that is running."""

    record: str | None  # Where its run's changes go. None: it is part of no run.
    text: bytes
    cwd: bytes
    started: float

    @cached_property
    def trace(self) -> Trace | None:
        """Set once it has started. It is no field, since it does not outlast a crash."""
        return None

    @cached_property
    def reach(self) -> Reach:
        return Reach(os.fsdecode(self.text), os.fsdecode(self.cwd))

    def names(self, change: Change) -> bool:
        path = os.fsdecode(change.path)
        made_folder = change.before is None and change.after is not None and change.after.is_folder
        return self.reach.names(path) or (made_folder and self.reach.leads_through(path))

    def may_have_made(self, change: Change) -> bool:
        return self.reach.unknown or (change.is_linked and self.reach.writes)

    def trace_decides(self, change: Change) -> bool:
        """A file with several names may have been written under another."""
        return bool(self.trace and self.trace.complete and not change.is_linked)

    def wrote_alone(self, change: Change) -> bool | None:
        """False if someone else may have saved the file too, before or after. None: it was not seen to."""
        touch = self.trace and self.trace.touch(change.path)
        if not touch:
            return None
        if change.is_linked or not (change.after and change.after.is_file):
            return True
        late = _changed_at(change.path) > touch.last + WRITING_SECONDS
        return touch.found <= self.started and (not late or self.names(change))


def _changed_at(path: bytes) -> float:
    """Of what stands at `path`, or else of the nearest folder above it."""
    for nearest in (path, *ancestors(path)):
        with suppress(OSError):
            return os.lstat(nearest).st_ctime
    return 0


def authors(change: Change, commands: Sequence[Command], now: float) -> Authors:
    seen = {command: alone for command in commands if (alone := command.wrote_alone(change)) is not None}
    untraced = [command for command in commands if not command.trace_decides(change)]
    naming = [*seen, *(command for command in untraced if command.names(change))]
    suspects = naming or [command for command in untraced if command.may_have_made(change)]
    runs = {command.record for command in suspects}
    brief = any(now - command.started <= BRIEF_SECONDS for command in suspects)
    sure = any(seen.values()) if seen else bool(naming) or brief
    return dict.fromkeys(runs, len(runs) == 1 and (sure or is_build_file(change.path)))


def authors_before_crash(change: Change, commands: Sequence[Command], crashed: float | None) -> Authors:
    """The same, where the scan comes long after the commands died with their daemon."""
    found = authors(change, commands, crashed or 0)
    if crashed is None:
        return dict.fromkeys(found, False)
    named = any(command.names(change) for command in commands)
    # Only a file has a time of its own. A folder's moves on with whatever happens in it.
    is_file = change.after is not None and not change.after.is_folder
    late = _changed_at(change.path) - crashed
    if late <= 0 or (named and not is_file):
        return found
    return {} if is_file and not named and late > _DYING_SECONDS else dict.fromkeys(found, False)
