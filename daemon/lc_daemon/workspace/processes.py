"""Starting a session's commands on this machine, each through the spawner that has the right walls."""

import os
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import trio

from lc_daemon.errors import LcError, ToolError
from lc_daemon.plugin_api.shell import Access, Process
from lc_daemon.scope import Scope
from lc_daemon.workspace.invocation import Invocation, folder_at
from lc_daemon.workspace.programs import editable_folders, find_program
from lc_daemon.workspace.sandbox import system
from lc_daemon.workspace.sandbox.environment import command_environment
from lc_daemon.workspace.sandbox.walls import Walls, plan_walls
from lc_daemon.workspace.spawner import Spawner
from lc_daemon.workspace.survey import Findings, Survey

IDLE_SECONDS = 30
MAX_COMMAND = 128_000  # Bytes. Linux takes no longer argument.
# Where a command has run this lately, the next run's sandbox goes up once its model has taken this long.
LATELY_SECONDS, THINKING_SECONDS = 900, 0.05

_last_command: dict[Path, float] = {}  # By workspace.


@dataclass(frozen=True, slots=True)
class _Plan:
    """All that commands of one access have in common, worked out once."""

    found: Findings
    walls: Walls | None
    shell: Invocation

    def holds(self, found: Findings, folder: int) -> bool:
        return (self.found, self.shell.folder) == (found, folder)


@dataclass(frozen=True, slots=True)
class _Running:
    spawner: Spawner
    walls: Walls | None
    guarded: list[int]
    reserved: ExitStack


class LocalProcesses:
    """The built-in ShellBackend."""

    def __init__(self, scope: Scope, survey: Survey) -> None:
        self._scope, self._survey = scope, survey
        self._basis: tuple[object, ...] = ()
        self._plans: dict[Access, _Plan] = {}
        self._running: list[_Running] = []
        self._starting = trio.Lock()
        self._warming = trio.CancelScope()
        self._sandbox_works = False

    async def sandbox_problem(self) -> str | None:
        self._refresh()
        if self._sandbox_works:
            return None
        problem = await system.sandbox_problem(self._scope.caller.env, *editable_folders(self._scope))
        self._sandbox_works = problem is None
        return problem

    async def start(self, command: str, access: Access) -> Process:
        if "\0" in command:
            raise ToolError("A command cannot hold a NUL character. Write it as printf '\\0'.")
        if len(os.fsencode(command)) > MAX_COMMAND:
            raise ToolError(f"The command is over {MAX_COMMAND:,} bytes. Write it to a file, and run that.")
        folder = folder_at(self._scope.caller.cwd)
        _last_command[self._scope.root] = time.monotonic()
        self._warming.cancel()
        async with self._starting:
            if access == "full":  # A sandbox's placeholders would be in the way of `git clone URL .`.
                _close_idle(running for running in self._running if running.walls)
            found = await self._survey.findings()
            self._refresh()
            plan = self._plans.get(access)
            if not (plan and plan.holds(found, folder) and (spawner := self._find(plan.walls))):
                plan = self._plans[access] = self._plan(access, found)
                spawner = self._find(plan.walls) or await self._launch(plan.walls)
            return await spawner.run(*plan.shell.with_command(command))

    def anticipate(self) -> None:
        """A run has begun. If it is likely to have commands, use the wait for the model to get ready."""
        for root, last in list(_last_command.items()):
            if time.monotonic() - last > LATELY_SECONDS:
                del _last_command[root]
        if self._scope.root in _last_command and not self._running:
            self._warming = trio.CancelScope()
            self._scope.spawn(partial(self._warm_up, self._warming))

    async def _warm_up(self, wanted: trio.CancelScope) -> None:
        """Only a guess: the first command looks at the workspace again, and reports whatever is wrong."""
        with wanted, suppress(LcError, OSError):
            await trio.sleep(THINKING_SECONDS)
            confined = self._scope.mode != "bypass" and not await self.sandbox_problem()
            access: Access = "sandbox" if confined else "full"
            found = await self._survey.look()
            async with self._starting:
                self._refresh()
                plan = self._plans[access] = self._plan(access, found)
                with trio.CancelScope(shield=True):
                    await (await self._launch(plan.walls)).expect(plan.shell)

    async def _stop_warming(self) -> None:
        self._warming.cancel()
        if self._starting.locked():
            with trio.CancelScope(shield=True):
                async with self._starting:
                    pass

    async def release(self) -> None:
        await self._stop_warming()
        _close_idle(self._running)

    async def aclose(self) -> None:
        await self._stop_warming()
        spawners = [running.spawner for running in self._running]
        for spawner in spawners:
            spawner.close()
        for spawner in spawners:
            await spawner.ended.wait()

    def _refresh(self) -> None:
        if (basis := (self._scope.basis, self._scope.mode)) != self._basis:
            self._basis, self._plans, self._sandbox_works = basis, {}, False

    def _plan(self, access: Access, found: Findings) -> _Plan:
        scope = self._scope
        try:
            walls = None if access == "full" else plan_walls(scope, network=access == "network", found=found)
        except OSError as error:
            raise ToolError(f"The sandbox's folders could not be made: {error}") from error
        editable = editable_folders(scope)
        bash = find_program("bash", scope.caller.env, *editable) or find_program("bash", {}, *editable)
        env, traced = command_environment(scope, walls), scope.root if walls and walls.traced else None
        return _Plan(found, walls, Invocation.of(bash, env, scope.caller.cwd, scope.caller.umask, traced))

    def _find(self, walls: Walls | None) -> Spawner | None:
        # One whose walls are out of date stays for the sake of its live processes, but starts no more.
        for running in self._running:
            if running.spawner.open and running.walls == walls and running.guarded == _identities(walls):
                return running.spawner
        return None

    async def _launch(self, walls: Walls | None) -> Spawner:
        with system.reserve(walls) if walls else ExitStack() as reserved:
            guarded = _identities(walls)
            if walls:
                scope = self._scope
                spawner = await system.launch_inside(walls, scope.caller.env, *editable_folders(scope))
            else:
                spawner = await Spawner.launch()
            running = _Running(spawner, walls, guarded, reserved.pop_all())
        self._running.append(running)
        self._scope.spawn(partial(self._serve, running))
        return spawner

    async def _serve(self, running: _Running) -> None:
        try:
            with running.reserved:
                await running.spawner.serve(IDLE_SECONDS)
        finally:
            self._running.remove(running)


def _close_idle(spawners: Iterable[_Running]) -> None:
    for running in spawners:
        if running.spawner.empty:
            running.spawner.close()
            running.reserved.close()


def _identities(walls: Walls | None) -> list[int]:
    """A mount covers one file, and not whatever is later made or moved in under its name."""
    paths = walls.rights if walls else ()
    return [os.stat(path).st_ino if os.access(path, os.F_OK) else 0 for path in paths]
