"""A table of all stored sessions, so that listing or finding one opens no log. The logs can rebuild it."""

import logging
import os
import sqlite3
from pathlib import Path
from typing import Any, cast

import msgspec
import trio

from lc_daemon.errors import UsageError
from lc_daemon.sessions.log_reader import LogReader, stored_logs
from lc_daemon.sessions.state import State
from lc_shared.methods.sessions import SessionRow
from lc_shared.text import scrub

logger = logging.getLogger(__name__)

_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -256;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, name TEXT, cwd TEXT, status TEXT, updated REAL, parent TEXT, size INTEGER, row BLOB
);
CREATE INDEX IF NOT EXISTS by_cwd ON sessions (cwd, updated);
CREATE INDEX IF NOT EXISTS by_name ON sessions (name) WHERE name IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_status ON sessions (status) WHERE status != 'idle';
CREATE INDEX IF NOT EXISTS by_parent ON sessions (parent) WHERE parent IS NOT NULL;
"""


class Index:
    def __init__(self, state: Path) -> None:
        self._logs = state / "sessions"
        self.ready = trio.Event()
        self._begun: set[str] = set()  # New sessions, whose rows are fresher than what `reconcile` reads.
        try:
            self._db = _open(state / "index.db")
        except sqlite3.Error:
            logger.exception("The index cannot be opened, and will be rebuilt")
            for file in state.glob("index.db*"):
                file.unlink()
            self._db = _open(":memory:")

    async def reconcile(self) -> None:
        """Take in the logs that the table is behind: after a crash, a power cut or a full disk."""
        try:
            known = {id: rest for id, *rest in self._db.execute("SELECT id, cwd, size FROM sessions")}
            gone, rows = await trio.to_thread.run_sync(self._compare, known, abandon_on_cancel=True)
            for session in gone:
                await trio.lowlevel.checkpoint()
                self.remove(session)
            for row in rows:
                await trio.lowlevel.checkpoint()
                if row["id"] not in self._begun:
                    self.put(row)
        finally:
            self.ready.set()

    def put(self, row: SessionRow) -> None:
        if not self.ready.is_set():
            self._begun.add(row["id"])
        # A row that says "running" is out of date by the next start, whatever the size.
        size = self._size(row["id"]) if row["status"] in ("idle", "interrupted") else None
        columns = row["id"], row["name"], row["cwd"], row["status"], row["updated"], row["parent"], size
        statement = "REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._change(statement, *columns, msgspec.json.encode(row))

    def remove(self, session: str) -> None:
        self._change("DELETE FROM sessions WHERE id = ?", session)

    async def identify(self, reference: str, cwd: Path) -> tuple[str, Path]:
        """The id and directory for an id, a unique prefix of one, a name, or "." for the last in `cwd`."""
        await self.ready.wait()
        rows = self.recent(cwd, 1) if reference == "." else self.matching(reference) if reference else []
        if len(rows) > 1:
            ids = ", ".join(row["id"] for row in rows)
            raise UsageError(f"More than one session starts with {reference}: {ids}.")
        if rows:
            return rows[0]["id"], Path(rows[0]["cwd"])
        if reference == ".":
            raise UsageError(f"There is no earlier session in {cwd}. See `lc ls --all`.")
        if reference.isalnum() and self._size(reference) is not None:  # The table may be behind the logs.
            return reference, cwd
        raise UsageError(f"There is no session {reference!r}. See `lc ls --all`.")

    def matching(self, reference: str) -> list[SessionRow]:
        """The session with this id or name, else the first few whose ids start so."""
        return (
            self._rows("id = ?", reference)
            or self._rows("name = ?", reference, limit=1)
            or self._rows("id > ? AND id < ?", reference, reference + "\uffff", limit=5)
        )

    def recent(self, cwd: Path, limit: int) -> list[SessionRow]:
        return self._rows("cwd = ? AND parent IS NULL", scrub(str(cwd)), limit=limit)

    def active(self) -> list[SessionRow]:
        return self._rows("status != 'idle' AND parent IS NULL")

    def children(self, session: str) -> list[SessionRow]:
        return self._rows("parent = ?", session)

    def everything(self) -> list[SessionRow]:
        """In no order. Decoding them as one document is twice as quick."""
        (rows,) = self._db.execute("SELECT CAST(group_concat(row) AS BLOB) FROM sessions").fetchone()
        return cast(list[SessionRow], msgspec.json.decode(b"[%b]" % (rows or b"")))

    def close(self) -> None:
        self._db.close()

    def _rows(self, condition: str, *values: Any, limit: int = -1) -> list[SessionRow]:
        query = f"SELECT row FROM sessions WHERE {condition} ORDER BY updated DESC LIMIT {limit}"
        return [msgspec.json.decode(row) for (row,) in self._db.execute(query, values)]

    def _change(self, statement: str, *values: Any) -> None:
        try:
            self._db.execute(statement, values)
        except (sqlite3.Error, OverflowError) as error:  # The log is the truth, so the run goes on.
            logger.warning("The index was not updated: %s", error)

    def _size(self, session: str) -> int | None:
        try:
            return os.path.getsize(f"{self._logs}/{session}.jsonl")
        except OSError:
            return None

    def _compare(self, known: dict[str, list[Any]]) -> tuple[set[str], list[SessionRow]]:
        """The sessions whose logs have gone, and new rows for those whose logs have changed."""
        stored, rows = stored_logs(self._logs), []
        for session, file in stored.items():
            cwd, size = known.get(session, ("/", None))
            if size == file.st_size:
                continue
            log = LogReader(self._logs / f"{session}.jsonl", Path(cwd))
            try:
                # An entry at a time: to free a whole log at once would stall every stream.
                state = State(log.entries())
            except Exception as error:  # One bad log must not keep the daemon from starting.
                logger.warning("Session %s is not indexed: %s", session, error)
                continue
            rows.append(state.row(log.header, state.resting_status))
        return known.keys() - stored.keys(), rows


def _open(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None)
    try:
        database.executescript(_SETUP)
        database.execute("SELECT size FROM sessions LIMIT 0")
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it is damaged")
    except sqlite3.Error:
        database.close()
        raise
    return database
