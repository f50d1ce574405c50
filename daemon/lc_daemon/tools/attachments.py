"""Files that the user sends with a prompt: `-f FILE` and `@path`. The user chose them, so nobody is asked."""

import os
import re
import stat
from itertools import islice
from pathlib import Path

import trio

from lc_daemon.errors import ToolError, UsageError
from lc_daemon.messages import Picture
from lc_daemon.tools import pictures
from lc_daemon.tools.workbench import Workbench
from lc_daemon.workspace.diffs import is_binary
from lc_daemon.workspace.paths import absolute, name_of
from lc_daemon.workspace.transaction import kind_of
from lc_shared.events import Attached
from lc_shared.methods.sessions import Attachment
from lc_shared.text import scrub

MAX_ATTACHMENTS = 20
MAX_INLINE_BYTES = 100_000  # Of all the text files of one prompt.
_PREVIEW_BYTES = 2000
_MAX_MENTIONS = 200
# It looks behind only once it has found an @, which is far quicker on a long text.
_MENTION = re.compile(r"""@(?<![^\s(\[]@)(?:"([^"\n\0]{1,999})"|((?:[^\s\0\\]{1,999}+|\\ ?){1,99}+))""")


async def attach(bench: Workbench, text: str, attachments: list[Attachment]) -> tuple[str, list[Picture]]:
    """`text` followed by the text files, and the images."""
    sources: dict[Path | bytes, str] = {}
    for attachment in attachments:
        name = attachment.get("name") or os.fsdecode(attachment.get("path", b"attachment"))
        if "data" in attachment:
            sources[attachment["data"]] = name
        elif (path := attachment.get("path")) and b"\0" not in path:
            sources[await _resolve(bench, os.fsdecode(path))] = name
        else:
            raise UsageError("An attachment needs a path or data.")
    mentioned = {path: name for name, path in await _mentions(bench, text) if path not in sources}
    if len(sources) + len(mentioned) > MAX_ATTACHMENTS:
        raise UsageError(f"A prompt takes {MAX_ATTACHMENTS} files. Name the others without `@` or `-f`.")

    parts, images, room = [text], [], min(MAX_INLINE_BYTES, bench.scope.window)
    for source, name in (sources | mentioned).items():
        name = name_of(name, bench.scope.caller)
        try:
            data = source if isinstance(source, bytes) else await _load(bench, source, name)
            if pictures.is_picture(data):
                picture, description = await pictures.prepare(data, name)
                images.append(picture)
                parts.append(f"[{description}]")
            elif is_binary(data) or data.startswith(b"%PDF-"):
                if source not in mentioned:
                    raise UsageError(
                        f"{name} is neither UTF-8 text nor an image. Convert it, or just name it."
                    )
            elif len(data) <= room:
                room -= len(data)
                parts.append(_quote(name, data))
            else:
                whole = source if isinstance(source, Path) else await _keep(bench, data)
                where = name_of(whole, bench.scope.caller)
                parts.append(
                    f"{_quote(name, data[:_PREVIEW_BYTES])}\n[Only its start. Read {where} for more.]"
                )
        except OSError as error:
            raise UsageError(f"Cannot attach {name}: {error.strerror}.") from None
        except ToolError as error:
            raise UsageError(str(error)) from None
    return "\n\n".join(filter(None, parts)), images


async def as_files(bench: Workbench, attachments: list[Attachment], piped: str) -> list[Attached]:
    """Where a client that takes queued input back to edit it finds what came with it."""
    stdin: list[Attachment] = [{"name": "stdin", "data": piped.encode()}] if piped.strip() else []
    files: list[Attached] = []
    for each in attachments + stdin:
        path = str(await _keep(bench, each["data"])) if "data" in each else os.fsdecode(each["path"])
        files.append({"name": each.get("name") or os.path.basename(path), "path": path})
    return files


async def _mentions(bench: Workbench, text: str) -> list[tuple[str, Path]]:
    """Only what names a file: `@property` and `@alice` are plain text."""
    mentions = []
    candidates = (found.groups("") for found in islice(_MENTION.finditer(text), _MAX_MENTIONS * 50))
    for quoted, bare in list(dict.fromkeys(candidates))[:_MAX_MENTIONS]:
        await trio.lowlevel.checkpoint()
        bare = bare.replace("\\ ", " ")
        for name in [quoted] if quoted else [bare, re.sub(r"(:\d[\d:-]*|'s)?\W*$", "", bare[:999])]:
            try:
                found = await bench.files.stat(await bench.files.resolve(absolute(name, bench.scope.caller)))
            except OSError:
                continue
            if found and stat.S_ISREG(found.mode):
                mentions.append((name, await _resolve(bench, name)))
                break
    return mentions


async def _resolve(bench: Workbench, name: str) -> Path:
    named = Path(os.path.normpath(absolute(name, bench.scope.caller)))
    real = await bench.files.resolve(absolute(name, bench.scope.caller))
    # A repository can hold a link with a harmless name, and the user chose only the name.
    if real != named and bench.gate.hides(real) and not bench.gate.hides(named):
        raise UsageError(scrub(f"{name} is a link to {real}, which is private. To attach that, name it."))
    return real


async def _load(bench: Workbench, path: Path, name: str) -> bytes:
    """Enough of the file to send it, or to know that it is too large."""
    found = await bench.files.stat(path)
    if found is None:
        raise UsageError(f"Cannot attach {name}: there is no such file.")
    if not stat.S_ISREG(found.mode):
        raise UsageError(f"Cannot attach {name}: it is a {kind_of(found.mode)}, not a file.")
    data = await bench.files.read(path, 0, MAX_INLINE_BYTES + 1)
    if pictures.is_picture(data):
        return await bench.files.read(path, 0, min(found.size, pictures.MAX_FILE_BYTES + 1))
    if len(data) <= MAX_INLINE_BYTES:
        bench.seen.saw({path: (found, data)})
    return data


async def _keep(bench: Workbench, data: bytes) -> Path:
    """What came with no file behind it is put where `read` can reach it."""
    path = bench.scope.output_folder / f"attachment-{os.urandom(4).hex()}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    await trio.Path(path).write_bytes(data)
    return path


def _quote(name: str, data: bytes) -> str:
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\n")
    return f'<file path="{name}">\n{text}\n</file>'
