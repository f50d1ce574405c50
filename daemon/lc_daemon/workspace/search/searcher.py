"""Asking ripgrep or git. They follow paths by name, so confirm what they report before showing it."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import trio

from lc_daemon.errors import ToolError
from lc_daemon.plugin_api.files import FileSystem
from lc_daemon.scope import Scope
from lc_daemon.workspace.search.globs import Glob

TIMEOUT = 60
SAMPLE_BYTES = 200
_MAX_RECORD = 8192  # A path, two numbers and the start of a line.
_HIT = re.compile(rb"(?:\./)?([^\0]+)\0(\d+)[:\0](\d+)[:\0](.*)", re.DOTALL)

Take = Callable[[bytes], bool]  # Is given each record of the output, and says whether it wants more.


class Query(NamedTuple):
    pattern: str
    ignore_case: bool
    per_file: int


class Hit(NamedTuple):
    name: str  # Below the folder that was searched.
    line: int
    column: int
    sample: bytes  # The start of the line.


class Searcher:
    def __init__(self, files: FileSystem, scope: Scope, folder: Path, glob: Glob | None) -> None:
        self._files, self._scope, self._folder = files, scope, folder
        self._glob = glob
        self._names = glob.names if glob else []
        self._top = scope.root if folder.is_relative_to(scope.root) else folder
        self._in_repository = self._top == scope.root and scope.project.in_repository

    async def names(self, limit: int) -> list[str]:
        """Up to `limit` files that match the glob and are not ignored."""
        found: list[str] = []

        def take(record: bytes) -> bool:
            if self._wanted(name := os.fsdecode(record)):
                found.append(name)
            return len(found) < limit

        with _searching():
            try:
                await self._run([*self._ripgrep(), "--files"], b"\0", take)
            except FileNotFoundError:
                await self._list_with_git(take)
        return found

    async def grep(self, query: Query, file: str | None, take_hit: Callable[[Hit], bool]) -> None:
        """Search the folder, or just `file` in it, until `take_hit` has had enough."""

        def take(record: bytes) -> bool:
            found = _HIT.fullmatch(record)
            if found and self._wanted(name := os.fsdecode(found[1])):
                return take_hit(Hit(name, int(found[2]), int(found[3]), found[4][:SAMPLE_BYTES]))
            return True

        common = ["-nH", "--column", f"--max-count={query.per_file}", *["-i"] * query.ignore_case]
        with _searching():
            try:
                width = [f"--max-columns={SAMPLE_BYTES * 2}", "--max-columns-preview"]
                argv = [*self._ripgrep(), *common, *width, "--no-heading", "--crlf", "--engine=auto"]
                await self._run([*argv, "-e", query.pattern, "--", f"./{file or ''}"], b"\n", take)
            except FileNotFoundError:
                pattern = f"(*ANYCRLF){query.pattern}" if "$" in query.pattern else query.pattern
                paths = [f":(literal){file}"] if file else [f":(glob)**/{name}" for name in self._names]
                ignores = "--no-exclude-standard" if file or await self._ignored() else "--exclude-standard"
                argv = [*await self._git(), "grep", "--no-index", "--no-full-name", ignores, "-zIP", *common]
                await self._run([*argv, "-e", pattern, "--", *paths], b"\n", take)

    def _wanted(self, name: str) -> bool:
        # The tail of a name with a line break in it can look like a path out of the folder.
        escapes = name.startswith("/") or "/../" in f"/{name}"
        return not escapes and (self._glob is None or self._glob.matches(name))

    def _ripgrep(self) -> list[str]:
        argv = ["rg", "--no-config", "--no-messages", "--null", "--hidden", "--glob=!.git"]
        if not self._in_repository:
            argv.append("--no-require-git")
        if self._names:
            argv += [*(f"--type-add=wanted:{name}" for name in self._names), "--type=wanted"]
        return argv

    async def _git(self) -> list[str]:
        return ["git"] if self._in_repository else await self._blank_git(self._top)

    async def _blank_git(self, top: Path) -> list[str]:
        """To an empty repository every file under `top` is untracked, and ignore files still apply."""
        empty = self._scope.folder.resolve() / "empty.git"
        if not await self._files.stat(empty / "HEAD"):
            for name in ("objects", "refs"):
                await self._files.write(empty / name, b"", stat.S_IFDIR | 0o700)
            await self._files.write(empty / "HEAD", b"ref: refs/heads/main\n", None)
        return ["git", f"--git-dir={empty}", f"--work-tree={top}"]

    async def _ignored(self) -> bool:
        """To name an ignored folder is to ask for what is in it. ripgrep sees it so; git has to be told."""
        if self._folder == self._top:
            return False
        async with self._files.output([*await self._git(), "check-ignore", "."], self._folder) as output:
            return bool([chunk async for chunk in output])

    async def _list_with_git(self, take: Take) -> None:
        pending = [(b"", self._folder if await self._ignored() else self._top)]
        while pending:
            prefix, top = pending.pop()

            def take_or_descend(record: bytes, prefix: bytes = prefix) -> bool:
                if not record.endswith(b"/"):
                    return take(prefix + record)
                # git lists a nested repository as a folder, and does not look into it.
                pending.append((prefix + record, self._folder / os.fsdecode(prefix + record)))
                return True

            argv = [*await self._blank_git(top), "ls-files", "-zo", "--exclude-standard"]
            if await self._files.stat(excludes := top / ".git/info/exclude"):
                argv.append(f"--exclude-from={excludes}")
            await self._run(argv, b"\0", take_or_descend, os.fsdecode(prefix))

    async def _run(self, argv: Sequence[str], separator: bytes, take: Take, below: str = "") -> None:
        async with self._files.output(argv, self._folder / below) as output:
            rest = b""
            async for chunk in output:
                *records, rest = (rest[:_MAX_RECORD] + chunk).split(separator)
                if not all(map(take, records)):
                    return


@contextmanager
def _searching() -> Iterator[None]:
    try:
        with trio.fail_after(TIMEOUT):
            yield
    except trio.TooSlowError:
        raise ToolError(f"The search took over {TIMEOUT} seconds. Narrow it.") from None
    except ChildProcessError as error:
        # With no complaint, ripgrep has only met a file that it may not read.
        if complaint := str(error).strip():
            raise ToolError(f"The search failed: {complaint}") from None
