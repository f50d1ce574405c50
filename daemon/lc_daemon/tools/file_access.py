"""The one way from a tool call to the files: resolve, ask, lock, snapshot, write."""

import stat
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import trio

from lc_daemon.errors import ToolError
from lc_daemon.plugin_api.context import Context
from lc_daemon.plugin_api.files import Stat
from lc_daemon.policy.actions import Change, Read
from lc_daemon.tools.workbench import Workbench
from lc_daemon.workspace.diffs import MAX_DIFF_BYTES, file_diff
from lc_daemon.workspace.locks import locked
from lc_daemon.workspace.paths import absolute, as_commands_see, name_of
from lc_daemon.workspace.transaction import Content, Tree, apply, confirm, explaining, kind_of, load
from lc_shared.events import FileDiff, ToolCall
from lc_shared.text import some

MAX_FILES = 2000  # In one change.
MAX_EDITED_BYTES = 16 << 20  # Matching a text takes many times its size in memory.
MAX_RESULT = 50_000
_MAX_PATH = 1024
_LISTED_FILES = 50

Plan = Callable[[Tree], Tree]  # From the files as they are, to those that are to change. Runs in a thread.


class FileAccess:
    def __init__(self, bench: Workbench, call: ToolCall) -> None:
        self._bench, self._call = bench, call
        self.diffs: list[FileDiff] = []

    @property
    def room(self) -> int:
        """The characters that one result may take: at most about a quarter of the model's window."""
        return min(MAX_RESULT, self._bench.scope.window)

    async def read(self, path: str) -> bytes:
        real, _ = await self.admit(path)
        return self.data_of(real, await load(self._bench.files, [real]))

    async def write(self, path: str, data: bytes) -> None:
        real = await self.resolve(path)
        await self.change(lambda _: {real: Content(data)}, replaces=[real])

    async def delete(self, path: str) -> None:
        """A link goes, and not its target. A folder goes with all that it holds."""
        paths = [await self.resolve(path, follow=False)]
        if self._bench.scope.caller.cwd.is_relative_to(paths[0]):
            raise ToolError(f"{path} holds the working directory. Delete what is in it instead.")
        for real in paths:
            await trio.lowlevel.checkpoint()
            if stat.S_ISDIR((await self._stat(real)).mode):
                with explaining(real):
                    paths += [real / name for name in await self._bench.files.names(real, MAX_FILES)]
            if len(paths) > MAX_FILES:
                raise ToolError(f"{path} holds over {MAX_FILES:,} files. Use a command.")
        await self.change(dict.fromkeys, replaces=paths)

    async def resolve(self, path: str, *, follow: bool = True) -> Path:
        """Where `path` really is. Without `follow`, a link at its end stands for itself."""
        if not 0 < len(path) <= _MAX_PATH or "\0" in path:
            raise ToolError(f"{path[:100]!r} is not a path.")
        named = as_commands_see(self._bench.scope, absolute(path, self._bench.scope.caller))
        with explaining(named):
            if follow or named.name == "..":
                return await self._bench.files.resolve(named)
            return await self._bench.files.resolve(named.parent) / named.name

    def name(self, path: Path) -> str:
        return name_of(path, self._bench.scope.caller)

    async def admit(self, path: str) -> tuple[Path, Stat]:
        """Get leave to read the file or folder at `path`, which must exist."""
        real = await self.resolve(path)
        await self.may_read([real])
        found = await self._stat(real)
        if not stat.S_ISREG(found.mode) and not stat.S_ISDIR(found.mode):
            raise self._not_a_file(real, found.mode)
        return real, found

    async def may_read(self, paths: Iterable[Path]) -> None:
        for path in paths:
            await self._bench.gate.check(self._call, Read(path))

    def data_of(self, path: Path, tree: Tree) -> bytes:
        """The bytes of what must be a file."""
        content = tree[path]
        if content is None or not content.is_file:
            raise self._not_a_file(path, content.mode if content else None)
        return content.data

    async def change(
        self, plan: Plan, *, edits: Collection[Path] = (), replaces: Collection[Path] = ()
    ) -> list[FileDiff]:
        """Carry out `plan`, wholly or not at all.

        It builds on what `edits` hold. What `replaces` hold is lost, so they may have no unseen change.
        """
        gate, files = self._bench.gate, self._bench.files
        paths = [*edits, *replaces]
        private = [path for path in edits if gate.hides(path)]
        await self.may_read(private)  # Even whether an edit matches tells something of a secret.
        failure = None
        async with locked(paths):
            before = await load(files, paths)
            unseen = await self._unseen(before, replaces)
            try:
                after, diffs = await trio.to_thread.run_sync(
                    self._work_out, plan, before, edits, abandon_on_cancel=True
                )
            except ToolError as error:
                failure, after, diffs = error, {}, []
            action = Change(list(after), diffs)
            if after and (await gate.verdict(self._call, action)).kind != "ask":
                await gate.check(self._call, action)
                return await self._commit(before, after, diffs, unseen)

        # From here on a person may be asked. That can take hours, so no lock is held.
        if not after:
            # A miss quotes the file, and "no change" confirms a guess at it.
            await self.may_read(path for path in paths if path not in private)
            if failure:
                raise failure
            return []
        await gate.check(self._call, action)
        async with locked(paths):
            await confirm(files, before)
            return await self._commit(before, after, diffs, unseen)

    def _work_out(self, plan: Plan, before: Tree, edits: Collection[Path]) -> tuple[Tree, list[FileDiff]]:
        for path in edits:
            if (old := before[path]) and len(old.data) > MAX_EDITED_BYTES:
                raise ToolError(f"{self.name(path)} is over {MAX_EDITED_BYTES >> 20} MiB. Use a command.")
        after = {path: new for path, new in plan(before).items() if _differs(before[path], new)}
        limit = MAX_DIFF_BYTES * 4 // max(len(after), 4)
        diffs = []
        for path, new in after.items():
            old = before[path]
            if old and new and not old.is_file:
                raise self._not_a_file(path, old.mode)
            if not (old and old.is_folder):
                diffs.append(_diff(self.name(path), old, new, limit))
        return after, diffs

    async def _commit(
        self, before: Tree, after: Tree, diffs: list[FileDiff], unseen: set[Path]
    ) -> list[FileDiff]:
        files, seen = self._bench.files, self._bench.seen
        async with self._bench.checkpoints.changing(list(after)):
            await confirm(files, before)  # The snapshot took time too.
            with trio.CancelScope(shield=True):
                await apply(files, before, after)
                self.diffs += diffs
                written = {
                    path: (await files.stat(path), new.data) if new else (None, b"")
                    for path, new in after.items()
                }
                seen.wrote(written)
                # An edit to one part of a file does not show the model what happened to the others.
                seen.saw({path: written[path] for path in written if path not in unseen})
        return diffs

    async def _unseen(self, tree: Tree, replaces: Collection[Path]) -> set[Path]:
        """The files that have changed since the model saw them. None of `replaces` may be among them."""
        unseen = {
            path
            for path, content in tree.items()
            if content
            and content.is_file
            and await self._bench.seen.missed(self._bench.files, path, content.data)
        }
        if lost := unseen.intersection(replaces):
            raise ToolError(
                f"{self.name(min(lost))} has changed since you last saw it, so it was left alone. "
                "Read all of it again, and take those changes into account."
            )
        return unseen

    async def _stat(self, path: Path) -> Stat:
        with explaining(path):
            if found := await self._bench.files.stat(path):
                return found
        raise self._not_a_file(path, None)

    def _not_a_file(self, path: Path, mode: int | None) -> ToolError:
        return ToolError(
            f"{self.name(path)} " + (f"is a {kind_of(mode)}, not a file." if mode else "does not exist.")
        )


def access_of(context: Context) -> FileAccess:
    """For the built-in file tools, which need more than `Files` offers."""
    assert isinstance(context.files, FileAccess)
    return context.files


def summary(diffs: list[FileDiff]) -> str:
    """What the model is told of a change. It leaves out the lines, which may be secret."""
    rows = [f"{diff['path']} (+{diff['added']} -{diff['removed']})" for diff in diffs]
    return some(rows, _LISTED_FILES)


def _differs(old: Content | None, new: Content | None) -> bool:
    if old and new:
        return old.data != new.data or new.mode not in (None, old.mode) or not old.is_file
    return old is not new


def _diff(name: str, old: Content | None, new: Content | None, limit: int) -> FileDiff:
    diff = file_diff(name, old.data if old else None, new.data if new else None, limit)
    if old and new and old.mode and new.mode and new.mode != old.mode:
        diff["diff"] = f"old mode {old.mode:o}\nnew mode {new.mode:o}\n{diff['diff']}"
    return diff
