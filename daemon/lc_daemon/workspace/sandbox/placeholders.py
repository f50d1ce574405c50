"""Empty folders that stand where a guarded one does not exist yet, since a mount needs a mount point."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lc_daemon.workspace.witness import Witness

# What `_placeholder` does at its end, for a daemon that does not get there.
_REMOVE = 'for path; do (flock -w 1 9 && rmdir "$path") 9<"$path"; done'

_witnesses: dict[tuple[str, ...], tuple[Witness, int]] = {}  # With the number of their users.


def placeholders(paths: Sequence[str]) -> ExitStack:
    """Keep a folder at each of `paths`, until the result is closed."""
    with ExitStack() as held:
        if paths:
            held.enter_context(_witnessed(tuple(paths)))
        for path in paths:
            held.enter_context(_placeholder(Path(path)))
        return held.pop_all()


@contextmanager
def _witnessed(paths: tuple[str, ...]) -> Iterator[None]:
    """The sandboxes of one workspace share a witness."""
    witness, users = _witnesses.get(paths) or (Witness(_REMOVE, *paths), 0)
    _witnesses[paths] = witness, users + 1
    try:
        yield
    finally:
        if (users := _witnesses.pop(paths)[1]) > 1:
            _witnesses[paths] = witness, users - 1
        else:
            witness.dismiss()


@contextmanager
def _placeholder(path: Path) -> Iterator[None]:
    """The last sandbox to leave, of any daemon, removes it if it is still empty."""
    descriptor = _hold(path)
    try:
        yield
    finally:
        if descriptor is not None:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.rmdir()
            os.close(descriptor)


def _hold(path: Path) -> int | None:
    try:
        with suppress(FileExistsError):
            path.mkdir(parents=True)
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None  # Something else is there, or nothing can be made there by a command either.
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    return descriptor
