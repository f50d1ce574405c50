"""A session in memory: its log, what is derived from it, and the tasks that live as long as it does."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, cast

import trio

from lc_daemon.agent.agent import Agent
from lc_daemon.agent.pictures import load_picture
from lc_daemon.agent.view import View
from lc_daemon.caller import Caller
from lc_daemon.library.project import Project
from lc_daemon.plugin_api import Environment
from lc_daemon.registry.checks import expect
from lc_daemon.scope import Scope
from lc_daemon.sessions.errands import Errands
from lc_daemon.sessions.family import Family
from lc_daemon.sessions.feed import Feed
from lc_daemon.sessions.host import SessionHost
from lc_daemon.sessions.log import Log
from lc_daemon.sessions.runner import Runner
from lc_daemon.sessions.state import State
from lc_daemon.sessions.tasks.isolation import Isolation
from lc_daemon.tools.workbench import Workbench
from lc_shared.events import Entry, Passing, Setup, Status
from lc_shared.methods.sessions import SessionInfo, SessionRow

if TYPE_CHECKING:
    from lc_daemon.sessions.hub import Hub

logger = logging.getLogger(__name__)

# Emptied at each start. Not "tmp": LCAGENT_HOME may be a folder with one of the user's own.
UNSTORED = "unstored-sessions"


class Session:
    """The one writer of its log."""

    def __init__(self, hub: Hub, log: Log, caller: Caller, project: Project) -> None:
        self.hub, self.log, self.id = hub, log, log.header.id
        self.state = State()
        self.feed = Feed(self.id, hub.registry.observe)
        self.scope = Scope(
            session=self.id,
            state=hub.state,
            folder=hub.state / ("sessions" if log.path else UNSTORED) / self.id,
            journal=self,
            spawn=self.spawn,
            caller=caller,
            project=project,
            mode=project.settings.permissions,
            setup=self.state.setup,
        )
        self.bench = Workbench(self.scope)
        view = self.view_of([])
        self.agent = Agent(self.scope, self.bench, view, SessionHost(self), hub.models, hub.registry)
        self.runner = Runner(self)
        self.errands = Errands(lambda: self.runner.active)
        self.isolation = Isolation(self)
        self.waiting = ""  # What its run waits for before it starts.
        self.family = Family(self)
        self.has_caller = False  # Until a run starts, the scope's caller is only whoever asked last.
        self.last_used = trio.current_time()
        self.untold: list[str] = []  # Notices for whoever starts the next run.
        self.users = 0  # Requests that are working on it.
        self.tasks: set[trio.CancelScope] = set()
        self._environments = hub.registry.having("lc_environment")  # Those that are still to be asked.
        self._moving = trio.Lock()
        self._announced = self.status

    @property
    def entries(self) -> Sequence[Entry]:
        return self.log.entries

    def branch(self) -> Sequence[Entry]:
        return self.log.branch()

    @property
    def status(self) -> Status:
        if self.state.approvals or self.waiting:
            return "waiting"
        return "running" if self.runner.active else self.state.resting_status

    @property
    def label(self) -> str:
        return self.state.setup.get("name", self.id)

    @property
    def unwatched(self) -> bool:
        """A child is its parent's concern."""
        return not (self.feed.subscribers or self.log.header.parent)

    def view_of(self, branch: Sequence[Entry]) -> View:
        return View(partial(load_picture, self.scope.folder), branch)

    async def replay(self) -> None:
        """Take in a log that has entries already, before anything else knows of the session."""

        def fold() -> None:
            for entry in self.log.entries:
                self.state.apply(entry)
            self._follow_branch()

        await trio.to_thread.run_sync(fold)
        self.rest()

    def _follow_branch(self) -> None:
        branch = self.log.branch()
        self.state.follow(branch)
        self.agent.view = self.view_of(branch)

    def record(self, entry: Entry) -> int:
        entry = self.log.append(entry)
        self.state.apply(entry)
        if entry["type"] == "branch":
            self._follow_branch()
        else:
            self.agent.view.apply(entry)
        self.feed.publish(entry)
        if entry["type"] in ("setup", "input", "dropped", "approval", "answer"):
            self.announce()
        if entry["type"] == "approval" and self.unwatched:
            self.hub.notifier.asking(self.scope, entry)
        return entry["seq"]

    def progress(self, event: Passing) -> None:
        self.feed.publish(event)

    def announce(self) -> None:
        """Bring the index and the subscribers up to date with the status."""
        self.last_used, status = trio.current_time(), self.status
        if self.log.stored:
            self.hub.index.put(self.row())
            self.hub.search.changed(self.id)
        self.hub.note_change()
        if status != self._announced:
            self._announced = status
            self.feed.publish({"type": "status", "status": status})

    def configure(self, setup: Setup) -> None:
        """Change what the session keeps. A run that is under way follows at its next step."""
        if changes := {key: value for key, value in setup.items() if self.state.setup.get(key) != value}:
            self.record({"type": "setup", "setup": cast(Setup, changes)})
        if mode := setup.get("permissions"):
            self.family.set_mode(mode)

    def rest(self) -> None:
        """Forget what held for one run only."""
        self.scope.options = {}
        self.family.set_mode(self.state.setup.get("permissions", self.family.default_mode))

    def adopt(self, caller: Caller) -> None:
        """Work in `caller`'s environment from now on, but still in the session's own directory."""
        self.scope.caller = self.isolation.place(caller)

    async def refresh(self) -> None:
        self.scope.project = await self.hub.library.project(self.scope.caller)
        if self._environments:
            async with self._moving:  # A run and a client's request may both be the first to ask.
                await self._choose_environment()

    async def _choose_environment(self) -> None:
        """A plugin that fails is asked again next time, so that nothing falls back to this machine."""
        context = self.family.eldest.agent.context()  # A sub-agent works where its parent does.
        while self._environments:
            found, *others = self._environments
            if environment := await self.hub.registry.call(found, expect(Environment), context=context):
                self.bench.move_to(environment)
            self._environments = [] if environment else others

    def row(self) -> SessionRow:
        row = self.state.row(self.log.header, self.status)
        row["unseen"] = self.id in self.hub.results.unseen
        if self.waiting:
            row["activity"] = f"waiting {self.waiting}"
        return row

    def info(self) -> SessionInfo:
        state = self.state
        return {
            **self.row(),
            "model": state.setup.get("model") or self.scope.settings.model,
            "permissions": self.scope.mode,
            "setup": state.setup.copy(),
            "seq": self.log.head,
            "totals": state.totals.copy(),
            "queue": list(state.queue.values()),
            "approvals": list(state.approvals.values()),
            "last_run": state.last_run,
            "started": state.run["time"] if state.run else None,
        }

    def spawn(self, work: Callable[[], Awaitable[object]]) -> None:
        """Start a task that ends with the session. If it fails, it alone does."""
        scope = trio.CancelScope()
        self.tasks.add(scope)

        async def run() -> None:
            try:
                with scope:
                    await work()
            except Exception:
                logger.exception("A task of session %s failed", self.id)
            finally:
                self.tasks.discard(scope)

        self.hub.nursery.start_soon(run)

    @contextmanager
    def used(self) -> Iterator[None]:
        """Keep the session in memory."""
        self.users += 1
        try:
            yield
        finally:
            self.users -= 1
            self.last_used = trio.current_time()

    async def aclose(self) -> None:
        try:
            with trio.move_on_after(10, shield=True):
                await self.runner.stop("interrupted")
                await self.bench.aclose()
        finally:
            for scope in self.tasks:
                scope.cancel()
            self.log.close()
