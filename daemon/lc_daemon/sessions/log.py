"""A session's log: one append-only JSONL file, from which all else is derived."""

import bisect
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
import trio

from lc_daemon.errors import LcError
from lc_shared.branches import branch_of
from lc_shared.events import Entry
from lc_shared.text import scrub

VERSION = 1
_Hex = Annotated[str, msgspec.Meta(pattern="^([0-9a-f]{2})+$")]
_lines = msgspec.json.Encoder().encode_lines


class Header(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal["lc-session"] = "lc-session"
    version: int = VERSION
    id: str
    created: float
    cwd: str
    cwd_hex: _Hex | None = None  # The exact bytes, where they are not UTF-8.
    parent: str | None = None  # The session that started this one as its child.

    @classmethod
    def new(cls, session: str, cwd: Path, parent: str | None = None) -> "Header":
        text = scrub(str(cwd))
        exact = None if text == str(cwd) else bytes(cwd).hex()
        return cls(id=session, created=round(time.time(), 3), cwd=text, cwd_hex=exact, parent=parent)

    @property
    def directory(self) -> Path:
        return Path(os.fsdecode(bytes.fromhex(self.cwd_hex)) if self.cwd_hex else self.cwd)


class Log:
    """Lives in memory until `store` is called. With no path, it stays there."""

    def __init__(self, header: Header, path: Path | None) -> None:
        self.header, self.path = header, path
        self.entries: list[Entry] = []
        self.stored = False
        self.damaged: list[int] = []  # The lines that could not be read.
        self.size = 0  # Of the records known to be whole.
        self.torn = 0  # The bytes that follow those. They are trimmed before a write.
        self._file: int | None = None
        self._new = False
        self._closed = False

    @property
    def head(self) -> int:
        return self.entries[-1]["seq"] if self.entries else 0

    @property
    def altered(self) -> bool:
        """Someone has edited, replaced or deleted the file, so what was appended now could be lost."""
        if not (self.path and self.stored):
            return False
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return True
        replaced = self._file is not None and not os.path.samestat(found, os.fstat(self._file))
        return replaced or found.st_size != self.size + self.torn

    def since(self, seq: int) -> list[Entry]:
        return self.entries[bisect.bisect_right(self.entries, seq, key=_seq) :]

    def branch(self, tip: int | None = None) -> list[Entry]:
        return branch_of(self.entries, tip)

    def append(self, entry: Entry) -> Entry:
        """Write `entry` whole, or raise and leave the log as it was. Returns it as it was written."""
        if self._closed:
            raise LcError("The session has been closed.")
        stamp = {"seq": self.head + 1, "parent": self.head, "time": round(time.time(), 4)}
        record: dict[str, Any] = {**stamp, **entry, "seq": stamp["seq"]}
        record.pop("session", None)
        try:
            line = _lines([record])
        except UnicodeEncodeError:
            line = _lines([record := scrub(record)])
        if self.stored:
            self._write(line)
        record["session"] = self.header.id
        self.entries.append(cast(Entry, record))
        return self.entries[-1]

    def store(self) -> None:
        """Call it before input is taken."""
        self._check_unaltered()
        if self.stored or self.path is None:
            return
        records = ({key: value for key, value in entry.items() if key != "session"} for entry in self.entries)
        self._write(_lines([self.header, *records]))
        self.stored = self._new = True

    async def sync(self) -> None:
        """Return once all that has been appended would survive a power cut."""
        if self.path and self.stored:
            paths = [self.path, self.path.parent] if self._new else [self.path]
            await trio.to_thread.run_sync(_sync, paths)
            self._new = False

    def close(self) -> None:
        self._closed = True
        self._close_file()

    def _check_unaltered(self) -> None:
        if self.altered:
            raise LcError(f"{self.path} was changed outside lc. Leave the session, and open it again.")

    def _write(self, data: bytes) -> None:
        assert self.path
        if self._file is None:  # It is about to be cut to the size that it was read with.
            self._check_unaltered()
        try:
            if self._file is None:
                self.path.parent.mkdir(exist_ok=True)
                self._file = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
                os.ftruncate(self._file, self.size)
                self.torn = 0
                if self.size and os.pread(self._file, 1, self.size - 1) != b"\n":
                    data = b"\n" + data
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self._file, rest) :]
        except OSError as error:
            self._close_file()
            with suppress(OSError):
                os.truncate(self.path, self.size) if self.size else self.path.unlink()
                self.torn = 0
            raise LcError(
                f"Cannot write the session's log ({error.strerror}): {self.path}. "
                "What was stored is safe; make room, then `lc resume`."
            ) from error
        self.size += len(data)

    def _close_file(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None


def _seq(entry: Entry) -> int:
    return entry["seq"]


def _sync(paths: list[Path]) -> None:
    for path in paths:
        file = os.open(path, os.O_RDONLY)
        try:
            os.fsync(file)
        finally:
            os.close(file)
