"""The `glob` tool."""

import os
import stat
from contextlib import suppress

import trio
from msgspec import Struct

from lc_daemon.plugin_api import Context, Tool, ToolError, Touches, hook, tool
from lc_daemon.tools.context import bench_of
from lc_daemon.tools.file_access import access_of
from lc_daemon.workspace.search.globs import Glob, split_folder
from lc_daemon.workspace.search.searcher import Searcher

MAX_NAMES = 500
_MAX_COLLECTED = 50_000  # These are sorted, so that a search with fewer always shows the same ones.


class Params(Struct, forbid_unknown_fields=True):
    pattern: str
    path: str | None = None

    @property
    def folder(self) -> str:
        start = split_folder(self.pattern)[0]
        return start if start.startswith("~/") else os.path.join(self.path or ".", start)


@tool(effect="guarded", touches=lambda params: Touches(reads=[params.folder]))
async def glob(params: Params, context: Context) -> str:
    """List the files that match, such as `*.py` (at any depth) or `src/**/*.{c,h}`. Skips ignored files."""
    bench, access = bench_of(context), access_of(context)
    pattern = Glob(split_folder(params.pattern)[1] or "*")
    folder, found = await access.admit(params.folder)
    if not stat.S_ISDIR(found.mode):
        raise ToolError(f"{access.name(folder)} is not a folder.")
    names = await Searcher(bench.files, bench.scope, folder, pattern).names(_MAX_COLLECTED)
    rows: list[str] = []
    room = access.room
    for name in sorted(names):
        await trio.lowlevel.checkpoint()
        path = folder / name
        with suppress(OSError):
            # The stat follows no link, so it confirms that the file is where it was said to be.
            if (
                not bench.gate.hides(path)
                and (file := await bench.files.stat(path))
                and stat.S_ISREG(file.mode)
            ):
                if len(rows) == MAX_NAMES or room < 0:
                    return "\n".join([*rows, "[There are more. Narrow the pattern.]"])
                rows.append(access.name(path))
                room -= len(rows[-1])
    return "\n".join(rows) or "No files match."


@hook
def lc_tools() -> list[Tool]:
    return [glob]
