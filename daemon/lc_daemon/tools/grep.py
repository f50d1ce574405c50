"""The `grep` tool."""

import stat
from codecs import BOM_UTF8
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

from msgspec import Struct

from lc_daemon.plugin_api import Context, Tool, ToolError, Touches, hook, tool
from lc_daemon.plugin_api.files import FileSystem
from lc_daemon.tools.context import bench_of
from lc_daemon.tools.file_access import access_of
from lc_daemon.workspace.diffs import is_binary
from lc_daemon.workspace.editing.text import shown
from lc_daemon.workspace.lines import Line, LineReader
from lc_daemon.workspace.search.globs import Glob
from lc_daemon.workspace.search.searcher import Hit, Query, Searcher

MAX_MATCHES = 200
MAX_CONTEXT = 20
MAX_WIDTH = 300
_MAX_COLLECTED = 2000  # These are sorted, so that a search with fewer always shows the same ones.
_MAX_PATTERN = 10_000


class Params(Struct, forbid_unknown_fields=True):
    pattern: str
    path: str | None = None
    glob: str | None = None
    ignore_case: bool | None = None
    context: int | None = None
    files_only: bool | None = None


@tool(effect="guarded", touches=lambda params: Touches(reads=[params.path or "."]))
async def grep(params: Params, context: Context) -> str:
    """Search file contents for a regex. Skips ignored, binary and secret files."""
    if not 0 < len(params.pattern) <= _MAX_PATTERN or "\0" in params.pattern or "\n" in params.pattern:
        raise ToolError(f"The pattern must be one line of 1 to {_MAX_PATTERN:,} characters.")
    bench, access = bench_of(context), access_of(context)
    path, found = await access.admit(params.path or ".")
    folder, file = (path, None) if stat.S_ISDIR(found.mode) else (path.parent, path.name)
    if file and is_binary(await LineReader(bench.files, path, found.size).head()):
        return f"{access.name(path)} was not searched: it is binary, or text that is not UTF-8."
    # A file that was named has just been judged, and perhaps approved.
    hidden = cache(lambda name: name != file and bench.gate.hides(folder / name))
    hits: list[Hit] = []

    def take(hit: Hit) -> bool:
        if not hidden(hit.name):
            hits.append(hit)
        return len(hits) < _MAX_COLLECTED

    glob = Glob(params.glob) if params.glob and not file else None
    query = Query(params.pattern, bool(params.ignore_case), 1 if params.files_only else MAX_MATCHES + 1)
    await Searcher(bench.files, bench.scope, folder, glob).grep(query, file, take)

    around = 0 if params.files_only else min(max(params.context or 0, 0), MAX_CONTEXT)
    rows: list[str] = []
    room, matches = access.room, 0
    for name, group in groupby(sorted(hits), key=lambda hit: hit.name):
        label = access.name(folder / name)
        with suppress(OSError):
            for row in await _confirmed(bench.files, folder / name, list(group), around):
                matches += row.startswith(":")
                if matches > MAX_MATCHES or room < 0:
                    return "\n".join([*rows, "[There are more. Narrow the pattern, `path` or `glob`.]"])
                rows.append(label if params.files_only else label + row)
                room -= len(rows[-1])
    return "\n".join(rows) or "No matches."


async def _confirmed(files: FileSystem, path: Path, hits: list[Hit], around: int) -> list[str]:
    """The lines as lc itself reads them. None, if the searcher was led through a link to another file."""
    found = await files.stat(path)
    if found is None or not stat.S_ISREG(found.mode):
        return []
    reader = LineReader(files, path, found.size)
    await reader.head()
    matches = {hit.line: hit for hit in hits}
    rows = []
    for number in sorted({n for line in matches for n in range(max(line - around, 1), line + around + 1)}):
        await reader.skip_to(number)
        line, hit = await reader.next(), matches.get(number)
        if hit:
            sample = hit.sample.removeprefix(BOM_UTF8).removesuffix(b"\r")
            if line is None or sample != await reader.part(line, 0, len(sample)):
                return []
        if line:
            mark = ":" if hit else "-"
            rows.append(f"{mark}{number}{mark}{await _window(reader, line, hit.column if hit else 1)}")
    return rows


async def _window(reader: LineReader, line: Line, column: int) -> str:
    """All of a line, or the part of a long one that is around `column`."""
    skip = max(column - 1 - MAX_WIDTH // 3, 0) if line.length > MAX_WIDTH else 0
    text = shown((await reader.part(line, skip, MAX_WIDTH)).decode(errors="replace"))
    if line.length <= MAX_WIDTH:
        return text
    return f"{text}[of {line.length:,} bytes; read this line from column={skip + 1}]"


@hook
def lc_tools() -> list[Tool]:
    return [grep]
