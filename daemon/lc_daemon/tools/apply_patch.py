"""The `apply_patch` tool."""

import stat
from codecs import BOM_UTF8
from pathlib import Path
from typing import NamedTuple

import trio
from msgspec import Struct

from lc_daemon.plugin_api import Context, Tool, ToolError, Touches, hook, tool
from lc_daemon.tools.context import bench_of
from lc_daemon.tools.file_access import MAX_FILES, FileAccess, access_of, summary
from lc_daemon.workspace.editing.hunks import apply_hunks
from lc_daemon.workspace.editing.patch_formats import FilePatch, parse_patch
from lc_daemon.workspace.editing.text import decode, encode, in_style_of
from lc_daemon.workspace.transaction import Content, Tree


class Params(Struct, forbid_unknown_fields=True):
    patch: str


class _Step(NamedTuple):
    patch: FilePatch
    source: Path | None
    target: Path | None


# Which files it changes is known only once it is parsed.
@tool(effect="guarded", touches=lambda _: Touches(writes=["/"]))
async def apply_patch(params: Params, context: Context) -> str:
    """Change several files, all or none. Takes a unified diff, or `*** Begin Patch` ... `*** End Patch`
    around `*** Add File: `, `*** Update File: ` (then `@@` hunks) and `*** Delete File: ` sections.
    """
    access = access_of(context)
    patches = await trio.to_thread.run_sync(parse_patch, params.patch, abandon_on_cancel=True)
    if len(patches) > MAX_FILES:
        raise ToolError(f"A patch may change {MAX_FILES:,} files. Split it.")
    steps = [await _resolve(access, patch) for patch in patches]
    # What is moved can be read under its new name.
    await access.may_read(source for _, source, target in steps if source and target not in (None, source))
    edits = {source for patch, source, target in steps if source and (target or patch.hunks)}
    replaces = {target or source for _, source, target in steps if source != target}
    umask = bench_of(context).scope.caller.umask

    def plan(before: Tree) -> Tree:
        tree = dict(before)
        for step in steps:
            _take(step, tree, access, umask)
        return tree

    diffs = await access.change(plan, edits=sorted(edits), replaces=sorted(filter(None, replaces)))
    if not diffs:
        raise ToolError("The patch changes nothing.")
    return f"Patched {summary(diffs)}."


async def _resolve(access: FileAccess, patch: FilePatch) -> _Step:
    await trio.lowlevel.checkpoint()
    stays = patch.copy or patch.source == patch.target
    source = None if patch.source is None else await access.resolve(patch.source, follow=stays)
    if patch.source == patch.target:
        return _Step(patch, source, source)
    return _Step(patch, source, None if patch.target is None else await access.resolve(patch.target))


def _take(step: _Step, tree: Tree, access: FileAccess, umask: int) -> None:
    patch, source, target = step
    old = tree[source] if source else None
    if source and old and not target and stat.S_ISLNK(old.mode or 0):
        tree[source] = None
        return
    data = access.data_of(source, tree) if source else b""
    if patch.hunks:  # Without any, a binary file can be moved or deleted too.
        try:
            mark, text = decode(data)
            data = encode(mark + apply_hunks(text, patch.hunks))
        except ToolError as error:
            raise ToolError(f"Nothing was changed. {patch.source}: {error}") from None
    if source and not patch.copy:
        tree[source] = None
    if target is None:
        if patch.hunks and data.removeprefix(BOM_UTF8):
            raise ToolError(f"Nothing was changed. {patch.source} holds more than the patch deletes.")
        return
    if tree[target] and source:
        raise ToolError(f"Nothing was changed. {patch.target} exists; delete it first to replace it.")
    mode = old.mode if old else None
    if replaced := tree[target]:
        data = in_style_of(replaced.data, data)
    if patch.executable is not None:
        mode = (mode or stat.S_IFREG | 0o666 & ~umask) & ~0o111
        mode |= (mode & 0o444) >> 2 if patch.executable else 0
    tree[target] = Content(data, mode)


@hook
def lc_tools() -> list[Tool]:
    return [apply_patch]
