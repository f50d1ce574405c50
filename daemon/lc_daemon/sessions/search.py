"""Full-text search of all sessions. The index follows the logs, and can be deleted at any time."""

import logging
import os
import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec
import trio

from lc_daemon.errors import LcError
from lc_daemon.log_lines import lines_of
from lc_daemon.sessions.log_reader import stored_logs

logger = logging.getLogger(__name__)

MAX_WORDS = 50
_LONGEST = 100_000  # Characters of one entry.
# These scripts have no spaces between words, so each of their characters is indexed as one.
_UNSPACED = re.compile("([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff])")

# A row's id is its log's number and then its entry's, so the rows of a session are one range.
_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS logs (number INTEGER PRIMARY KEY, session TEXT UNIQUE, size INTEGER);
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(text, kind UNINDEXED, tokenize = 'unicode61');
"""


class Found(msgspec.Struct):
    session: str
    seq: int
    kind: str
    excerpt: str


class Search:
    def __init__(self, state: Path) -> None:
        self._file, self._logs = state / "search.db", state / "sessions"
        self._lock = trio.Lock()
        self._in_use = threading.Lock()  # The thread of a search that was given up works on.
        self._changed: set[str] | None = None  # None: any of them may have.

    def changed(self, session: str) -> None:
        if self._changed is not None:
            self._changed.add(session)

    async def catch_up(self) -> None:
        if self._changed != set():
            with suppress(LcError):
                await self.find("", 0)

    async def find(self, text: str, limit: int) -> list[Found]:
        """The last entry with all the words of `text`, for each of the newest sessions that have one."""
        async with self._lock:
            changed, self._changed = self._changed, set()
            try:
                return await trio.to_thread.run_sync(self._find, changed, text, limit, abandon_on_cancel=True)
            except (sqlite3.Error, OSError) as error:
                self._changed = None
                raise LcError(f"The search index cannot be written ({error}): {self._file}") from error
            except trio.Cancelled:
                self._changed = None  # The thread may not have started.
                raise

    def _find(self, changed: set[str] | None, text: str, limit: int) -> list[Found]:
        with self._in_use:
            try:
                return self._update_and_find(changed, text, limit)
            except sqlite3.DatabaseError as error:
                logger.warning("Rebuilding the search index: %s", error)
                for file in self._file.parent.glob("search.db*"):
                    file.unlink()
                return self._update_and_find(None, text, limit)

    def _update_and_find(self, changed: set[str] | None, text: str, limit: int) -> list[Found]:
        fresh = not self._file.exists()
        with closing(sqlite3.connect(self._file)) as database:
            database.executescript(_SETUP)
            with database:
                for session in self._differing(database) if changed is None or fresh else changed:
                    self._update(database, session)
            return list(_matches(database, text, limit, "")) or list(_matches(database, text, limit, "*"))

    def _differing(self, database: sqlite3.Connection) -> list[str]:
        known = dict(database.execute("SELECT session, size FROM logs"))
        found = stored_logs(self._logs)
        grown = [session for session, file in found.items() if known.get(session) != file.st_size]
        return [*known.keys() - found.keys(), *sorted(grown, key=lambda session: found[session].st_mtime)]

    def _update(self, database: sqlite3.Connection, session: str) -> None:
        database.execute("INSERT OR IGNORE INTO logs (session, size) VALUES (?, 0)", [session])
        number, size = database.execute(
            "SELECT number, size FROM logs WHERE session = ?", [session]
        ).fetchone()
        try:
            log = (self._logs / f"{session}.jsonl").open("rb")
        except FileNotFoundError:
            database.execute(
                "DELETE FROM texts WHERE rowid BETWEEN ? AND ?", [number << 32, (number + 1 << 32) - 1]
            )
            database.execute("DELETE FROM logs WHERE number = ?", [number])
            return
        with log:
            log.seek(size if size <= os.fstat(log.fileno()).st_size else 0)
            size = log.tell()
            for line, length in lines_of(log):
                if line.endswith(b"\n"):
                    size += length
                    rows = ((number << 32 | seq, text, kind) for seq, kind, text in _texts(line))
                    database.executemany("REPLACE INTO texts (rowid, text, kind) VALUES (?, ?, ?)", rows)
        database.execute("UPDATE logs SET size = ? WHERE number = ?", [size, number])


def _texts(line: bytes) -> Iterable[tuple[int, str, str]]:
    with suppress(msgspec.DecodeError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        entry: Any = msgspec.json.decode(line)
        if entry["type"] in ("user", "assistant", "partial", "tool_start", "tool_result"):
            text = entry.get("text") or " ".join(map(str, (entry.get("arguments") or {}).values()))
            return [(entry["seq"] & 0xFFFFFFFF, entry["type"], _spaced(text[:_LONGEST]))] if text else []
    return []


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub("\u200b\\1\u200b", text)


def _matches(database: sqlite3.Connection, text: str, limit: int, ending: str) -> Iterator[Found]:
    """With the `ending` "*", a word matches all that start with it."""
    # Quoted, so that nothing in the text is query syntax.
    words = [
        word.replace('"', '""') for word in text.replace("\0", " ").split() if re.search(r"[^\W_]", word)
    ]
    query = " ".join(f'"{_spaced(word)}"{ending}' for word in words[:MAX_WORDS])
    if not query:
        return
    before = 1 << 62
    for _ in range(limit):
        row = database.execute(
            "SELECT rowid, kind, snippet(texts, 0, '', '', '…', 16) FROM texts"
            " WHERE texts MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT 1",
            [query, before],
        ).fetchone()
        if row is None:
            return
        (session,) = database.execute("SELECT session FROM logs WHERE number = ?", [row[0] >> 32]).fetchone()
        yield Found(
            session, row[0] & 0xFFFFFFFF, row[1], " ".join(row[2].replace("\u200b", "")[:300].split())
        )
        before = row[0] >> 32 << 32
