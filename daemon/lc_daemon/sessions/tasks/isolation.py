"""A session's side of its worktree.

The worktree exists while a run is under way or there is work to merge. In between, the session rests in the
checkout, and its next run gets a fresh one.
"""

from __future__ import annotations

import os
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lc_daemon.caller import Caller
from lc_daemon.errors import LcError, UsageError
from lc_daemon.library.repositories import root_of
from lc_daemon.sessions.tasks.set_up import run_set_up
from lc_daemon.workspace.checkpoints.patches import name_of, show_changes
from lc_daemon.workspace.locks import locked
from lc_daemon.workspace.worktrees.furnishing import moved_environment
from lc_daemon.workspace.worktrees.worktree import Result, Worktree
from lc_shared.methods.changes import Changes
from lc_shared.text import some

if TYPE_CHECKING:
    from lc_daemon.sessions.session import Session


class Isolation:
    def __init__(self, session: Session) -> None:
        self._session, self._scope = session, session.scope
        self.unmerged: list[str] = []  # The files, as of the last run's end.

    @cached_property
    def worktree(self) -> Worktree:
        return Worktree(self._scope.state, self._session.id, root_of(self._session.log.header.directory))

    @property
    def wanted(self) -> bool:
        """A child works where its parent does."""
        return self._scope.setup.get("worktree", False) and not self._session.log.header.parent

    @property
    def present(self) -> bool:
        return self._session.state.worktree is not None and self.worktree.exists

    def place(self, caller: Caller) -> Caller:
        """`caller`, where the session's files now are."""
        directory = self._session.log.header.directory
        if not self.present:
            return replace(caller, cwd=directory)
        checkout, root = self.worktree.checkout, self.worktree.root
        cwd = root / directory.resolve().relative_to(checkout)
        return replace(caller, cwd=cwd, env=moved_environment(caller.env, checkout, root))

    def can_build_on(self, earlier: Session) -> bool:
        return earlier.isolation.wanted and earlier.isolation.worktree.checkout == self.worktree.checkout

    def exclusively(self) -> AbstractAsyncContextManager[None]:
        """One repository's worktrees are made, merged and removed one at a time."""
        return locked([self.worktree.checkout / ".git"])

    async def begin(self) -> None:
        """Copy the checkout before the prompt is acknowledged, since the user then goes on changing it."""
        self._session.configure({"worktree": True})
        try:
            await self.enter()
        except (LcError, OSError):
            self._session.configure({"worktree": self.present})
            raise

    async def enter(self, earlier: Session | None = None) -> None:
        """Make the worktree, if the session wants one and has none: on top of `earlier`'s, if that has."""
        if not self.wanted:
            return
        worktree, scope = self.worktree, self._scope
        async with self.exclusively():
            if missing := not worktree.exists:
                builds = earlier and self.can_build_on(earlier) and earlier.isolation.present
                source = earlier.isolation.worktree if earlier and builds else None
                await self.follow()
                if scope.too_wide:
                    raise UsageError(
                        f"{scope.root} is too wide to copy. Start the task in a project's folder."
                    )
                await worktree.make(scope.caller.env, source, scope.settings.worktree.copy)
            if missing or not self.present:
                value = {"path": str(worktree.root), "branch": (await worktree.base()).branch}
                self._session.record({"type": "data", "key": "worktree", "value": value})
        await self.follow()
        if not scope.caller.cwd.exists():  # The session began in an empty folder, or an ignored one.
            scope.caller.cwd.mkdir(parents=True)

    async def set_up(self) -> None:
        if not self.present or (base := await self.worktree.base()).ready:
            return
        session, worktree = self._session, self.worktree
        session.record(
            {"type": "notice", "text": f"Working in {worktree.root}, on the branch {base.branch}."}
        )
        try:
            if command := self._scope.settings.worktree.setup:
                await run_set_up(session.agent, command, inherits=worktree.inherits)
        except LcError:
            async with self.exclusively():  # The next attempt then has the settings as they are mended.
                await self.leave()
            raise
        await worktree.settle(self._scope.caller.env)
        await self.follow()
        text = (
            f"You work in {worktree.root}, a fresh git worktree with a copy of the user's files. Leave your "
            f"changes there, uncommitted: the user merges them. Do not change {worktree.checkout}."
        )
        session.record({"type": "note", "text": text})

    async def tidy(self) -> None:
        """A run has ended. A worktree with nothing to merge goes."""
        if not self.present:
            return
        session = self._session
        try:
            async with self.exclusively():
                result = await self.result()
                self.unmerged = self.names({change.path for change in result.changes})
                busy = session.bench.shell.busy or any(
                    child.family.active for child in session.family.children
                )
                if not (result.changes or result.ignored or busy or session.state.queue):
                    await self.leave()
                    session.record({"type": "notice", "text": "Nothing changed, so the worktree is removed."})
        except (LcError, OSError) as error:
            session.record({"type": "notice", "text": f"The worktree could not be compared: {error}"})

    async def leave(self, merge: str | None = None) -> str | None:
        """Remove the worktree, under `exclusively`. `merge` is undo's record. Returns a kept branch."""
        await self._session.bench.shell.aclose()
        branch = await self.worktree.remove(self._scope.caller.env)
        self._session.record({"type": "data", "key": "worktree", "value": {"merge": merge}})
        await self.follow()
        self._session.announce()
        return branch

    async def discard(self, *, force: bool) -> None:
        """The session is to be deleted."""
        if not self.wanted:
            return
        await self._session.runner.stop()
        async with self.exclusively():
            if self.present and not force and (names := await self._only_here()):
                raise UsageError(
                    f"{self._session.label} has work that is not merged: {some(names)}. "
                    f"Keep it with `lc merge {self._session.id}`, or discard it with --force."
                )
            await self._session.bench.shell.aclose()
            await self.worktree.remove(self._scope.caller.env)

    async def result(self) -> Result:
        caller, root = self.place(self._scope.caller), self.worktree.root
        results = (entry for entry in self._session.entries if entry["type"] == "tool_result")
        paths = {
            os.path.normpath(caller.cwd / diff["path"]) for each in results for diff in each.get("diffs", ())
        }
        authored = [bytes(Path(path).relative_to(root)) for path in paths if path.startswith(f"{root}/")]
        return await self.worktree.result(caller.env, authored)

    async def diff(self, *, last: bool) -> Changes:
        """What a merge would bring. Without a worktree, or with `last`, what runs changed."""
        if last or not self.present:
            return await self._session.bench.history.diff(last=last)
        async with self.exclusively():
            result = await self.result()
            shown = await show_changes(self.worktree.store, result.changes, self._scope.caller.home)
        for heading, names in (
            ("It includes the unmerged work of", list(result.inherited)),
            ("Written too, but ignored by git, so not to be merged", self.names(result.ignored)),
        ):
            shown["remarks"] += [f"{heading}: {some(names)}"] if names else []
        return shown

    def names(self, paths: list[bytes] | set[bytes]) -> list[str]:
        return sorted({name_of(path, self.worktree.checkout) for path in paths})

    async def _only_here(self) -> list[str]:
        result, changes = await self.result(), []
        for session, inherited in result.inherited.items():
            if not Worktree(self._scope.state, session, self.worktree.checkout).exists:
                changes += inherited
        return self.names([change.path for change in changes + result.own] + result.ignored)

    async def follow(self) -> None:
        """Bring the session's directory and project up to date with where its files are."""
        self._session.adopt(self._scope.caller)
        self._scope.project = await self._session.hub.library.project(self._scope.caller)
