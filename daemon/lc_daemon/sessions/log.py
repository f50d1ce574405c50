"""A session's log: one append-only JSONL file, from which all else is derived."""

import bisect
import os
import time
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
import trio

from lc_daemon.errors import LcError
from lc_daemon.log_lines import lines_of
from lc_shared.branches import branch_of
from lc_shared.events import EVENTS, Entry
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
        self.size = 0  # Of the records known to be whole. Whatever follows is trimmed before a write.
        self._file: int | None = None
        self._new = False
        self._closed = False

    @property
    def head(self) -> int:
        return self.entries[-1]["seq"] if self.entries else 0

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

    def _write(self, data: bytes) -> None:
        assert self.path
        try:
            if self._file is None:
                self.path.parent.mkdir(exist_ok=True)
                self._file = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
                os.ftruncate(self._file, self.size)
                if self.size and os.pread(self._file, 1, self.size - 1) != b"\n":
                    data = b"\n" + data
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self._file, rest) :]
        except OSError as error:
            self._close_file()
            with suppress(OSError):
                os.truncate(self.path, self.size) if self.size else self.path.unlink()
            raise LcError(
                f"Cannot write the session's log ({error.strerror}): {self.path}. "
                "What was stored is safe; make room, then `lc resume`."
            ) from error
        self.size += len(data)

    def _close_file(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    @classmethod
    def read(cls, path: Path, cwd: Path) -> "Log":
        """Blocks, so call it in a thread. `cwd` stands in if the header is damaged."""
        log = cls(Header.new(path.stem, cwd), path)
        log.entries, log.stored = list(log.scan()), True
        return log

    def scan(self) -> Iterator[Entry]:
        """The file's entries, none of which is kept. The header, the size and the damage are noted."""
        held: Entry | None = None  # Only the next entry shows whether its number is right.
        floor = 0
        for number, entry in self._records():
            if held and floor < entry["seq"] < held["seq"]:  # It would shut out all that follow.
                held = None
                self.damaged.append(number - 1)
            if entry["seq"] <= (held["seq"] if held else floor):
                self.damaged.append(number)
                continue
            if held:
                floor = held["seq"]
                yield held
            held = entry
        if held:
            yield held

    def _records(self) -> Iterator[tuple[int, Entry]]:
        assert self.path
        # A thread that lets go of the GIL for many small reads takes it back before the loop can.
        with self.path.open("rb", buffering=1 << 20) as file:
            for number, (line, size) in enumerate(lines_of(file), 1):
                try:
                    if line.strip() and (entry := self._parse(line, number)):
                        yield number, entry
                except (msgspec.DecodeError, ValueError, KeyError, TypeError, RecursionError):
                    self.damaged.append(number)
                    if not line.endswith(b"\n"):
                        break
                self.size += size

    def _parse(self, line: bytes, number: int) -> Entry | None:
        record = msgspec.json.decode(line.removeprefix(BOM_UTF8))
        if number == 1 and "format" in record:
            if record["version"] > VERSION:
                raise LcError(
                    f"{self.path} was written by a newer lc (format {record['version']}; "
                    f"this one reads up to {VERSION}). Upgrade lc to open it."
                )
            # The file's name is the id, so that a copy is a session of its own.
            self.header = msgspec.convert(record | {"id": self.header.id}, Header)
            return None
        msgspec.convert(record, EVENTS[record["type"]])
        if not (record["parent"] < record["seq"] and record["time"] >= 0):
            raise ValueError("It follows itself, or has no time.")
        record["session"] = self.header.id
        return cast(Entry, record)


def _seq(entry: Entry) -> int:
    return entry["seq"]


def _sync(paths: list[Path]) -> None:
    for path in paths:
        file = os.open(path, os.O_RDONLY)
        try:
            os.fsync(file)
        finally:
            os.close(file)
