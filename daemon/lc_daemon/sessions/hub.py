"""All sessions: makes them, loads them on need and closes them."""

import logging
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import trio

from lc_daemon.caller import Caller
from lc_daemon.errors import LcError, UsageError
from lc_daemon.library.service import Library
from lc_daemon.models.service import Models
from lc_daemon.registry import Registry
from lc_daemon.sessions.idle import Idle, in_use
from lc_daemon.sessions.index import Index
from lc_daemon.sessions.log import Header, Log
from lc_daemon.sessions.log_reader import read_log
from lc_daemon.sessions.recovery import recovery_entries
from lc_daemon.sessions.search import Search
from lc_daemon.sessions.session import UNSTORED, Session
from lc_daemon.sessions.tasks.notifications import Notifier
from lc_daemon.sessions.tasks.results import Results
from lc_daemon.sessions.tasks.slots import Slots
from lc_shared.methods.sessions import SessionRow

logger = logging.getLogger(__name__)


class Hub:
    def __init__(self, state: Path, registry: Registry, nursery: trio.Nursery) -> None:
        self.state, self.registry, self.nursery = state, registry, nursery
        self.models = Models(state)
        self.library = Library(state)
        self.index = Index(state)
        self.search = Search(state)
        self.slots, self.results, self.notifier = Slots(), Results(state), Notifier(nursery)
        self.live: dict[str, Session] = {}
        self.changes, self.changed = 0, trio.Event()  # For those who watch all sessions.
        self._in_transit: dict[str, trio.Event] = {}  # Being loaded or closed: a log has one writer.
        self.idle = Idle()

    @property
    def busy(self) -> bool:
        return self.notifier.pending > 0 or any(session.runner.active for session in self.live.values())

    async def serve(self) -> None:
        shutil.rmtree(self.state / UNSTORED, ignore_errors=True)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.models.serve)
            nursery.start_soon(self.library.serve)
            nursery.start_soon(self.registry.serve, self.state, self.library.extra_skill_folders.extend)
            await self.registry.ready.wait()  # The first client waits for that, and seldom for the index.
            await self.index.reconcile()

    async def create(self, caller: Caller, *, ephemeral: bool = False, parent: str | None = None) -> Session:
        project = await self.library.project(caller)
        log = self.new_log(caller.cwd, ephemeral=ephemeral, parent=parent)
        session = self.live[log.header.id] = Session(self, log, caller, project)
        return session

    def new_log(self, cwd: Path, *, ephemeral: bool, parent: str | None = None) -> Log:
        while (id := os.urandom(4).hex()) in self.live or self.log_path(id).exists():
            pass
        return Log(Header.new(id, cwd, parent), None if ephemeral else self.log_path(id))

    async def find(self, reference: str, caller: Caller) -> Session:
        """`reference` is as `Index.identify` takes it."""
        id, cwd = reference, caller.cwd
        if id not in self.live:
            id, cwd = await self.index.identify(reference, cwd)
        if (stale := self.live.get(id)) and not in_use(stale) and stale.log.altered:
            await self.close(stale)
        while id in self._in_transit:
            await self._in_transit[id].wait()
        session = self.live.get(id) or await self._load(id, cwd, caller)
        if not session.has_caller and not session.users:
            session.adopt(caller)
        return session

    async def rows(self, cwd: Path | None, limit: int = 20) -> list[SessionRow]:
        """The active sessions everywhere and the recent ones in `cwd`; with no `cwd`, all. Newest first."""
        await self.index.ready.wait()
        index = self.index
        stored = index.active() + index.recent(cwd, limit) if cwd else index.everything()
        rows = {row["id"]: row for row in stored}
        for row in rows.values():
            row["unseen"] = row["id"] in self.results.unseen
        for id, session in self.live.items():
            if id in rows or session.runner.active:
                rows[id] = session.row()
        return sorted(rows.values(), key=lambda row: -row["updated"])

    def note_change(self) -> None:
        self.changed.set()
        self.changes, self.changed = self.changes + 1, trio.Event()

    def release_idle(self) -> None:
        async def release(session: Session) -> None:
            if not in_use(session):  # A request may have come since it was chosen.
                await self.close(session)

        for session in self.idle.due(self.live.values()):
            self.nursery.start_soon(release, session)

    async def close(self, session: Session, *, delete: bool = False) -> None:
        if self.live.get(session.id) is not session:
            return
        del self.live[session.id]
        self._in_transit[session.id] = trio.Event()
        if not delete:
            self.idle.keep_caller(session)
        try:
            await session.aclose()
            for child in list(session.family.children):
                await self.close(child)
            session.family.leave()
            if delete:
                await self._erase(session.id)
                self.nursery.start_soon(self.search.catch_up)
                self.note_change()
            if not session.log.stored and session.scope.folder.exists():
                await trio.to_thread.run_sync(shutil.rmtree, session.scope.folder, True)
        except Exception:
            logger.exception("Session %s did not close cleanly", session.id)
        finally:
            self._in_transit.pop(session.id).set()

    async def aclose(self) -> None:
        """Interrupt every run, leaving it resumable."""
        async with trio.open_nursery() as nursery:
            for session in list(self.live.values()):
                nursery.start_soon(self.close, session)

    def log_path(self, id: str) -> Path:
        return self.state / "sessions" / f"{id}.jsonl"

    async def _erase(self, id: str) -> None:
        """Delete a closed session, and its sub-agents with it."""
        await self.index.ready.wait()
        self.log_path(id).unlink(missing_ok=True)
        self.index.remove(id)
        self.results.seen(id)
        self.search.changed(id)
        await trio.to_thread.run_sync(shutil.rmtree, self.state / "sessions" / id, True)
        for row in self.index.children(id):
            await self._erase(row["id"])

    async def _load(self, id: str, cwd: Path, caller: Caller) -> Session:
        self._in_transit[id] = trio.Event()
        try:
            log = await trio.to_thread.run_sync(read_log, self.log_path(id), cwd)
            kept = self.idle.caller_of(id)
            own = replace(kept or caller, cwd=log.header.directory)
            session = Session(self, log, own, await self.library.project(own))
            session.has_caller = kept is not None
            await session.replay()
            if session.state.worktree:
                await session.isolation.follow()
            if log.header.parent:
                with suppress(LcError):  # Without its parent it is read-only.
                    session.family.join(await self.find(log.header.parent, caller))
            self.live[id] = session
            self.idle.forget_caller(id)
        except FileNotFoundError:
            self.index.remove(id)
            raise UsageError(f"The log of session {id} has been deleted.") from None
        finally:
            self._in_transit.pop(id).set()
        try:
            for entry in recovery_entries(log, session.state):
                session.record(entry)
                if entry["type"] == "notice":  # Nobody follows the session yet.
                    session.untold.append(entry["text"])
        except LcError as error:  # With the disk full, a session can still be read, or removed.
            logger.warning("%s", error)
        session.announce()
        return session
