"""The `read` tool."""

import stat
from pathlib import Path

from msgspec import Struct

from lc_daemon.plugin_api import Context, Result, Tool, ToolError, Touches, hook, tool
from lc_daemon.plugin_api.files import FileSystem
from lc_daemon.tools import pictures
from lc_daemon.tools.context import bench_of
from lc_daemon.tools.file_access import access_of
from lc_daemon.tools.workbench import Workbench
from lc_daemon.workspace.diffs import is_binary
from lc_daemon.workspace.editing.text import shown
from lc_daemon.workspace.lines import LineReader
from lc_daemon.workspace.transaction import explaining

MAX_LINES = 2000
MAX_LINE_BYTES = 2000
MAX_ENTRIES = 500
_COUNTED_BYTES = 1 << 20  # The lines of a longer file are not counted just to say how many remain.


class Params(Struct, forbid_unknown_fields=True):
    path: str
    offset: int | None = None
    limit: int | None = None
    column: int | None = None


@tool(effect="guarded", touches=lambda params: Touches(reads=[params.path]))
async def read(params: Params, context: Context) -> str | Result:
    """Read a file as numbered lines (`limit` of them from line `offset`), an image or a folder."""
    bench, access = bench_of(context), access_of(context)
    path, found = await access.admit(params.path)
    name = access.name(path)
    with explaining(path):
        if stat.S_ISDIR(found.mode):
            return await _list(bench, path)
        # Files under /proc claim to be empty.
        reader = LineReader(bench.files, path, found.size or access.room)
        head = await reader.head()
        result: str | Result
        if pictures.is_picture(head):
            result = await _look_at(bench.files, path, name, found.size)
        elif is_binary(head):
            result = f"{name} is a binary file of {found.size:,} bytes, or text that is not UTF-8."
        else:
            result = await _excerpt(reader, params, found.size, access.room)
        # A glimpse of a file that could be shown whole need not include what someone has changed in it.
        glimpse = (params.offset or 1) > 1 or 0 < (params.limit or 0) < head.count(b"\n")
        if not (glimpse and found.size <= access.room and await bench.seen.missed(bench.files, path, head)):
            bench.seen.saw({path: (found, head)})
    return result


async def _excerpt(reader: LineReader, params: Params, size: int, room: int) -> str:
    if min(params.offset or 0, params.limit or 0, params.column or 0) < 0:
        raise ToolError("offset, limit and column count from 1.")
    first, skip = params.offset or 1, min((params.column or 1) - 1, size + room)
    count, width = (1, room) if params.column else (params.limit or MAX_LINES, MAX_LINE_BYTES)
    await reader.skip_to(first)
    rows: list[str] = []
    while line := await reader.next():
        if len(rows) == min(count, MAX_LINES) or (rows and min(line.length, width) > room):
            total = f"{size:,} bytes" if size > _COUNTED_BYTES else f"{await reader.count():,} lines"
            rows.append(f"[The file has {total}. Go on with offset={line.number}.]")
            break
        data = await reader.part(line, skip, width + 1)
        cut = _boundary(data, width)
        row = f"{line.number}\t{shown(data[:cut].decode(errors='replace'))}"
        if (left := line.length - skip - cut) > 0:
            row += f"[{left:,} more bytes: use offset={line.number}, column={skip + cut + 1}]"
        rows.append(row)
        room -= len(row)
    if not rows and first > 1:
        raise ToolError(f"offset {first} is past the end: the file has {await reader.count():,} lines.")
    return "\n".join(rows) or "[The file is empty.]"


def _boundary(data: bytes, limit: int) -> int:
    """The most of `data`, up to `limit`, that does not end within a character."""
    if len(data) <= limit:
        return len(data)
    return next((cut for cut in range(limit, limit - 4, -1) if data[cut] & 0xC0 != 0x80), limit)


async def _look_at(files: FileSystem, path: Path, name: str, size: int) -> Result:
    data = await files.read(path, 0, min(size, pictures.MAX_FILE_BYTES + 1))
    picture, description = await pictures.prepare(data, name)
    return Result(description, images=(picture,))


async def _list(bench: Workbench, folder: Path) -> str:
    names = await bench.files.names(folder, MAX_ENTRIES + 1)
    rows = []
    for name in sorted(names[:MAX_ENTRIES]):
        if not bench.gate.hides(folder / name) and (found := await bench.files.stat(folder / name)):
            rows.append(shown(name) + "/" * stat.S_ISDIR(found.mode))
    if len(names) > MAX_ENTRIES:
        rows.append("[There are more. Use glob.]")
    return "\n".join(rows) or "[The folder is empty.]"


@hook
def lc_tools() -> list[Tool]:
    return [read]
