"""Reading a session's log back. It blocks, so it belongs in a thread. Damage costs only its own lines."""

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

import msgspec

from lc_daemon.errors import LcError
from lc_daemon.log_lines import lines_of
from lc_daemon.sessions.log import VERSION, Header, Log
from lc_shared.events import EVENTS, Entry


def stored_logs(folder: Path) -> dict[str, os.stat_result]:
    """By session. Whatever else has strayed into the folder is passed over."""
    found = {}
    for name in os.listdir(folder) if folder.is_dir() else ():
        if name.endswith(".jsonl") and name.isprintable():
            with suppress(OSError):
                found[name.removesuffix(".jsonl")] = os.stat(f"{folder}/{name}")
    return {session: file for session, file in found.items() if stat.S_ISREG(file.st_mode)}


def read_log(path: Path, cwd: Path) -> Log:
    reader = LogReader(path, cwd)
    entries = list(reader.entries())
    log = Log(reader.header, path)
    log.entries, log.stored = entries, True
    log.size, log.torn, log.damaged = reader.size, reader.torn, reader.damaged
    return log


class LogReader:
    def __init__(self, path: Path, cwd: Path) -> None:
        """`cwd` stands in if the header is damaged."""
        self.path, self.header = path, Header.new(path.stem, cwd)
        self.size = self.torn = 0  # The bytes of the whole lines, and of a last one that was cut short.
        self.damaged: list[int] = []

    def entries(self) -> Iterator[Entry]:
        """One at a time. The header, the size and the damage are known once all have been taken."""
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
        # A thread that lets go of the GIL for many small reads takes it back before the loop can.
        with self.path.open("rb", buffering=1 << 20) as file:
            for number, (line, size) in enumerate(lines_of(file), 1):
                try:
                    if line.strip() and (entry := self._parse(line, number)):
                        yield number, entry
                except (msgspec.DecodeError, ValueError, KeyError, TypeError, RecursionError):
                    self.damaged.append(number)
                    if not line.endswith(b"\n"):
                        self.torn = size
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
