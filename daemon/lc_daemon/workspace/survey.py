"""Where a workspace keeps what commands must not print, read or change. It is looked for once in each run."""

import os
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import trio

from lc_daemon.reading import read_start
from lc_daemon.scope import Scope
from lc_daemon.workspace.checkpoints.coverage import is_made
from lc_daemon.workspace.git import git_text
from lc_daemon.workspace.secrets import PROTECTED_NAMES, is_env_file, is_key_file

MAX_FOLDERS, MAX_ENTRIES = 10_000, 200_000
MAX_FOUND = 200  # Of each kind. Each key file and protected folder costs a mount.
_MAX_KEY_BYTES = 1 << 20
_TICK_NS = 2 * 10**9  # Within one tick of a file system's clock, a folder can change and keep its time.

_Listing = tuple[int, list[str], list[str]]
_listings: dict[str, tuple[int, _Listing]] = {}  # Each folder's latest, and its time of change then.


@dataclass(slots=True)
class Findings:
    env_files: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    protected: list[str] = field(default_factory=list)  # Such as a nested repository's `.git`.


class Survey:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._basis: tuple[object, ...] = ()
        self._findings = Findings()

    async def findings(self) -> Findings:
        if (basis := self._scope.basis) != self._basis:
            self._findings, self._basis = await self.look(), basis
        return self._findings

    async def look(self) -> Findings:
        found = await trio.to_thread.run_sync(_search, str(self._scope.caller.cwd), str(self._scope.root))
        # Tests need the keys that are committed with them, and `git show` would print those anyway.
        tracked = await _tracked(found)
        found.keys = [key for key in found.keys if key not in tracked]
        return found


def _search(*tops: str) -> Findings:
    found = Findings()
    for path in sorted(set(_notable(tops)), key=lambda path: (path.count("/"), path)):
        name = os.path.basename(path)
        if name in PROTECTED_NAMES:
            found.protected.append(path)
        elif is_env_file(name):
            found.env_files.append(path)
        elif _is_private(path):
            found.keys.append(path)
    return Findings(*(kind[:MAX_FOUND] for kind in (found.env_files, found.keys, found.protected)))


def _notable(tops: tuple[str, ...]) -> Iterator[str]:
    """Breadth first, so that the limits cost only the deepest."""
    pending, entries = deque(dict.fromkeys(tops)), 0
    settled = time.time_ns() - _TICK_NS
    if len(_listings) > 2 * MAX_FOLDERS:
        _listings.clear()
    for _ in range(MAX_FOLDERS):
        if not pending or entries > MAX_ENTRIES:
            return
        with suppress(OSError):
            changed = os.stat(folder := pending.popleft()).st_ctime_ns
            listed, listing = _listings.get(folder, (None, None))
            size, folders, notable = listing = listing if listing and listed == changed else _list(folder)
            if changed < settled:
                _listings[folder] = changed, listing
            entries += size
            pending += (inner for inner in folders if inner not in tops)
            yield from notable


def _list(folder: str) -> _Listing:
    """How many entries it has, those to look into, and those to report."""
    folders, notable, size = [], [], 0
    with os.scandir(folder) as listing:
        for entry in islice(listing, MAX_ENTRIES):
            size, name = size + 1, entry.name
            if name in PROTECTED_NAMES:
                notable.append(entry.path)
            elif entry.is_dir(follow_symlinks=False):
                # Repositories are often cloned into `vendor`.
                folders += [] if is_made(os.fsencode(entry.path), ignored=name != "vendor") else [entry.path]
            elif ("env" in name and is_env_file(name)) or is_key_file(name):
                notable.append(entry.path)
    return size, folders, notable


def _is_private(path: str) -> bool:
    """A `.pem` file is as often a certificate."""
    try:
        data = read_start(path, _MAX_KEY_BYTES)
    except OSError:
        return False
    return b"PRIVATE KEY" in data or b"-----BEGIN " not in data


async def _tracked(found: Findings) -> set[str]:
    repositories = [path.removesuffix(".git") for path in found.protected if path.endswith("/.git")]
    keys = defaultdict(list)
    for key in found.keys:
        if top := max((top for top in repositories if key.startswith(top)), key=len, default=None):
            keys[top].append(f":(literal){key.removeprefix(top)}")
    return {
        top + name
        for top, names in keys.items()
        for name in (await git_text("ls-files", "-z", "--", *names, cwd=Path(top))).split("\0")
    }
