"""Which folders a snapshot looks into."""

import os
import re
from bisect import bisect
from collections.abc import Callable, Container, Iterable
from functools import cached_property, partial

import trio

from lc_daemon.workspace.checkpoints.entries import IGNORED, KEPT, ancestors, within
from lc_daemon.workspace.checkpoints.store import Store
from lc_daemon.workspace.git import git_names

# What tools can make again. The second kind of name is also given to folders of sources, so a snapshot
# stays out of those only where git ignores them.
_ALWAYS_MADE = re.compile(
    rb"node_modules|bower_components|__pycache__|\.(venv|tox|nox|eggs|hypothesis|gradle|next|nuxt|turbo)"
    rb"|\.(svelte-kit|dart_tool|\w+[_-]cache)"
)
_OFTEN_MADE = re.compile(
    rb"[._]?build|dist|target|obj|vendor|venv|Pods|DerivedData|htmlcov|\.?coverage|\.cache|cmake-build-.*"
    rb"|.*\.(egg-info|py[co]|o|a|so|dylib|class|tsbuildinfo)"
)


def is_remade(path: bytes, root: bytes, *, ignored: bool = True, kept: Container[bytes] = ()) -> bool:
    """Whether `path` is, or lies in, build output or a folder of dependencies. `ignored`: by git."""
    inside = (each for each in (path, *ancestors(path)) if each != root and within(each, root))
    return any(is_made(each, ignored=ignored) for each in inside if each not in kept)


def is_build_file(path: bytes) -> bool:
    """Such as `.coverage` or `main.o`, which nobody writes by hand."""
    name = os.path.basename(path)
    return b"." in name and bool(_OFTEN_MADE.fullmatch(name))


def is_made(path: bytes, *, ignored: bool) -> bool:
    name = os.path.basename(path)
    return bool(
        _ALWAYS_MADE.fullmatch(name)
        or (ignored and _OFTEN_MADE.fullmatch(name))
        or os.access(path + b"/pyvenv.cfg", os.F_OK)
        or os.access(path + b"/CACHEDIR.TAG", os.F_OK)
    )


class Coverage:
    """For one scan, whose thread it blocks."""

    def __init__(self, store: Store) -> None:
        self._store, self._root = store, bytes(store.root)

    def classify(self, folders: dict[bytes, bool]) -> dict[bytes, bytes | None]:
        """KEPT, IGNORED or None (stay out) for each. `folders` says whether its parent is ignored."""
        state = os.path.realpath(bytes(self._store.folder.parent.parent))
        left_out = {self._root + b"/.git", state} | self._made(folders, partial(is_made, ignored=False))
        ignored = {path for path, inherited in folders.items() if inherited or path.endswith(b"/.git")}
        # The sandbox makes `.lc` as a mount point in each run, which is not worth a process.
        if asked := sorted(folders.keys() - left_out - ignored - {self._root + b"/.lc"}):
            ignored |= trio.from_thread.run(self._ignored, asked)
        left_out |= self._made(ignored, lambda path: _OFTEN_MADE.fullmatch(os.path.basename(path)))
        return {path: None if path in left_out else IGNORED if path in ignored else KEPT for path in folders}

    def _made(self, folders: Iterable[bytes], seems_made: Callable[[bytes], object]) -> set[bytes]:
        return {p for p in folders if b"/.git/" not in p and seems_made(p) and not self._holds_tracked(p)}

    async def _ignored(self, folders: list[bytes]) -> set[bytes]:
        # Asked of the store, which works outside a repository and sees through nested ones.
        settings = {"core.excludesFile": str(self._store.root / ".git/info/exclude")}
        if not os.path.isfile(settings["core.excludesFile"]):
            settings = {}
        paths = b"\0".join(folders)
        found = await self._store.git(
            "check-ignore", "--no-index", "-z", "--stdin", stdin=paths, ok=(0, 1, 128), settings=settings
        )
        return set(found.split(b"\0"))

    def _holds_tracked(self, folder: bytes) -> bool:
        prefix = folder[len(self._root) + 1 :] + b"/"
        at = bisect(self._tracked, prefix)
        return at < len(self._tracked) and self._tracked[at].startswith(prefix)

    @cached_property
    def _tracked(self) -> list[bytes]:
        """The repository's files, which git lists in order."""
        if not (self._store.root / ".git").exists():
            return []
        return trio.from_thread.run(partial(git_names, "ls-files", cwd=self._store.root, ok=(0, 128)))
