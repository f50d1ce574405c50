"""One run: how it begins, what happens before each of its steps, and how it is recorded to have ended."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, cast

import trio

from lc_daemon.agent.loop import run_loop
from lc_daemon.agent.prefix import choose_tools
from lc_daemon.errors import LcError, LimitReached, UsageError, cause_of, describe
from lc_daemon.sessions.options import for_child
from lc_daemon.sessions.tasks.turn import turn
from lc_shared.events import Input, Outcome, RunEnd, RunOptions, User
from lc_shared.text import plural

if TYPE_CHECKING:
    from lc_daemon.sessions.session import Session

logger = logging.getLogger(__name__)

RESUMED = "The run was cut short, and the user has resumed it. Go on from where you were."
MAX_STEPS = 1000
_CARRIED = ("text", "delivery", "origin", "typed", "images")


class Run:
    def __init__(self, session: Session, options: RunOptions) -> None:
        self._session, self._options = session, options
        if (parent := session.family.parent) and session.family.awaited:
            self._options = options | for_child(parent.scope.options)
        self.steps = self.tasks = 0  # Requests, and tasks for sub-agents. Theirs count too.
        self._whole = trio.CancelScope()
        self.halted: Outcome | None = None
        self.ending = False
        self.ended = trio.Event()
        self._step = trio.CancelScope()
        self._tools_chosen_for: tuple[object, object] | None = None

    def begin(self, item: Input | None) -> None:
        """With no `item`, the run continues one that was cut short."""
        session, scope = self._session, self._session.scope
        if item:
            session.configure(item.get("setup", {}))
        session.rest()
        scope.options = self._options
        if not (item and item.get("typed", "").startswith("/")):  # What a slash command was refused counts.
            scope.refused = 0
        if mode := self._options.get("permissions"):
            session.family.set_mode(mode)
        model = scope.setup.get("model", "")
        scope.run = session.record(
            {"type": "run_start", "model": model, "permissions": scope.mode, "options": self._options}
        )
        if not item:
            session.record({"type": "note", "text": RESUMED})
        steers = session.state.steers
        for waiting in [each for each in session.state.queue.values() if each is item or each in steers]:
            self._deliver(waiting)

    async def work(self) -> RunEnd:
        """The border at which a run's errors stop."""
        session = self._session
        end: RunEnd = {"type": "run_end", "outcome": "done", "error": None}
        try:
            try:
                with self._whole:
                    await session.errands.rearranged()
                    async with turn(session):
                        await run_loop(session.agent, self)
            finally:
                self.ending = True
                await session.bench.shell.release()
                await session.bench.checkpoints.end_run()
                if self.halted != "interrupted":
                    await session.isolation.tidy()
        except Exception as error:
            if isinstance(cause := cause_of(error), LimitReached):
                end |= {"outcome": "limit", "reason": str(cause)}
            else:
                end |= {"outcome": "failed", "error": describe(error)}
                if not isinstance(cause, LcError):
                    logger.exception("The run of session %s failed", session.id)
        # A stop that came after the answer has still stopped what was queued.
        held_back = (end["outcome"], self.halted) == ("done", "stopped") and session.state.queue
        if self.halted and (self._whole.cancelled_caught or held_back):
            end["outcome"] = self.halted
        return end

    def cancel(self, outcome: Outcome) -> None:
        self.halted, self.ending = outcome, True
        self._whole.cancel()

    def redirect(self) -> None:
        self._step.cancel()

    @property
    def steered(self) -> bool:
        return bool(self._session.state.steers)

    def step(self) -> trio.CancelScope:
        self._step = trio.CancelScope()
        return self._step

    async def prepare(self) -> None:
        session, scope = self._session, self._session.scope
        if not scope.caller.cwd.is_dir():
            raise UsageError(f"The session's directory, {scope.caller.cwd}, no longer exists.")
        self._spend_step()
        await session.refresh()
        chosen_for = self._tools_chosen_for
        if not chosen_for or chosen_for[0] is not scope.project or chosen_for[1] != scope.setup.get("tools"):
            warnings = (*session.untold, *scope.project.warnings, *session.hub.registry.broken)
            for warning in () if chosen_for else warnings:
                session.record({"type": "notice", "text": warning})
            session.untold.clear()
            await choose_tools(session.agent)
            self._tools_chosen_for = scope.project, scope.setup.get("tools")
            awaited = not (scope.parent or self._options.get("background"))
            if awaited and not chosen_for and "bash" in session.agent.tools:
                session.bench.shell.anticipate()
        for steer in session.state.steers:
            self._deliver(steer)

    def finish(self, end: RunEnd) -> None:
        session, scope = self._session, self._session.scope
        end |= {
            "totals": session.state.run_totals.copy(),
            "context": session.agent.view.gauge.tokens,
            "window": scope.window,
        }
        if scope.refused:
            end["refused"], scope.refused = scope.refused, 0
        try:
            session.record(end)
        except LcError as error:
            # The disk is full. Clients must still hear of it, though the log will say "interrupted".
            end |= {"outcome": "failed", "error": describe(error), "time": session.state.updated}
            session.state.apply(end)
            session.feed.publish(end)
        session.state.approvals.clear()
        session.rest()
        self.ended.set()

    def _deliver(self, item: Input) -> None:
        carried = {key: value for key, value in item.items() if key in _CARRIED}
        self._session.record(cast(User, {"type": "user", "input": item["seq"], **carried}))

    def _spend_step(self) -> None:
        runs = [run for payer in self._session.family.payers() if (run := payer.runner.run)]
        for run in runs:
            run._check_budget()
        for run in runs:
            run.steps += 1

    def _check_budget(self) -> None:
        if self.steps >= (steps := self._options.get("max_steps", MAX_STEPS)):
            raise LimitReached(f"The run reached its limit of {plural(steps, 'step')}.")
        limit, spent = self._options.get("max_cost"), self._session.state.run_totals["cost"]
        if limit is None:
            return
        if spent is None:
            raise LimitReached(
                "The model's price is unknown, so --max-cost cannot be kept. Resume without it."
            )
        if spent >= limit:
            raise LimitReached(f"The run has cost ${spent:.4f}, and its limit is ${limit:g}.")
