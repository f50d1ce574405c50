"""Turns a session's input into runs, one at a time.

Input is delivered exactly once because the log alone says what waits: an `input` entry does, until a
`user` entry names it. Every decision about it is made between two awaits, so nothing can race with it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import trio

from lc_daemon.caller import Caller
from lc_daemon.errors import LcError, UsageError, describe
from lc_daemon.sessions.options import for_input, for_resuming
from lc_daemon.sessions.run import Run
from lc_daemon.sessions.tasks.results import result_of
from lc_shared.events import Input, Outcome, RunEnd, RunOptions

if TYPE_CHECKING:
    from lc_daemon.sessions.session import Session

MAX_QUEUED = 1000
MAX_CHARACTERS = 12_000_000  # Of all that waits: even at four bytes each, the queue fits in a frame.


class Runner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.run: Run | None = None
        self.active = False
        self._callers: dict[int, Caller] = {}  # Of the prompts that wait. Never written down.
        self._latecomer: int | None = None  # Input that came while the run was already ending.
        self._idle = trio.Event()
        self._idle.set()

    async def accept(self, item: Input, caller: Caller | None = None) -> int:
        """Return the input's number once it is safe on disk. A run that it starts works as `caller`."""
        session = self._session
        if len(session.state.queue) >= MAX_QUEUED:
            raise UsageError(
                f"{MAX_QUEUED} inputs wait in this session already. Drop some: `lc queue --drop`."
            )
        waiting = (*session.state.queue.values(), item)
        if sum(len(each["text"]) + len(each.get("typed", "")) for each in waiting) > MAX_CHARACTERS:
            raise UsageError(
                f"The input, with what is queued, is over {MAX_CHARACTERS:,} characters. Name a file instead."
            )
        session.log.store()
        was_active, self.active = self.active, True
        try:
            seq = session.record(item)
        except Exception:
            self.active = was_active
            raise
        if caller:
            self._callers[seq] = caller
        if self.run is None:
            self._start(self._next(seq))
        elif self.run.ending:
            self._latecomer = self._latecomer or seq
        elif item["delivery"] == "now":
            self.run.redirect()
        await session.log.sync()
        return seq

    def drop(self, seq: int) -> None:
        if seq not in self._session.state.queue:
            raise UsageError(f"No input {seq} is waiting: it may have been delivered. See `lc queue`.")
        self._session.record({"type": "dropped", "input": seq})
        self._callers.pop(seq, None)

    def resume(self, caller: Caller, options: RunOptions) -> None:
        session = self._session
        if self.active:
            return
        if session.state.run and session.state.cut_short:
            session.adopt(caller)
            self._start(None, options)
        elif item := self._next():
            self._callers[item["seq"]] = caller
            self._start(item, options)
        else:
            raise UsageError(
                f"Session {session.id} has nothing to resume. Go on with `lc ask -s {session.id}`."
            )

    async def stop(self, outcome: Outcome = "stopped") -> None:
        """End the run and any slash command, and return once they have. What is queued stays queued."""
        self._latecomer = None
        self._session.errands.stop()
        if run := self.run:
            run.cancel(outcome)
            await run.ended.wait()

    async def wait(self) -> None:
        while self.active:  # Another run may begin before this task wakes.
            await self._idle.wait()

    def _next(self, fresh: int | None = None) -> Input | None:
        """A prompt that finds the session at rest goes ahead of whatever an earlier stop left queued."""
        state = self._session.state
        if fresh in state.queue and state.queue[fresh]["delivery"] == "prompt":
            return state.queue[fresh]
        return next(iter(state.steers or state.queue.values()), None)

    def _start(self, item: Input | None, options: RunOptions | None = None) -> None:
        """With no `item`, resume the run that was cut short."""
        session = self._session
        if item and (caller := self._callers.pop(item["seq"], None)):
            session.adopt(caller)
        session.has_caller = self.active = True
        session.hub.results.seen(session.id)
        if self._idle.is_set():
            self._idle = trio.Event()
        carried = for_input(session.state, item) if item else for_resuming(session.state)
        self.run = run = Run(session, carried | (options or RunOptions()))
        try:
            run.begin(item)
        except LcError as error:
            self._end(run, {"type": "run_end", "outcome": "failed", "error": describe(error)})
        else:
            session.announce()
            session.spawn(lambda: self._work(run))

    async def _work(self, run: Run) -> None:
        self._end(run, await run.work())

    def _end(self, run: Run, end: RunEnd) -> None:
        session, latecomer = self._session, self._latecomer
        self.run = self._latecomer = None
        run.finish(end)
        # Follow-ups assume that what came before went well, so after any other ending they wait for the user.
        go_on = (end["outcome"] == "done" and not run.halted) or (latecomer and run.halted != "interrupted")
        if go_on and (item := self._next(latecomer)):
            self._start(item)
            return
        self.active = False
        self._idle.set()
        if session.unwatched and end["outcome"] not in ("stopped", "interrupted"):  # Those are no news.
            self._report(end)
        session.announce()
        session.spawn(session.log.sync)

    def _report(self, end: RunEnd) -> None:
        session = self._session
        result = result_of(session.state, session.row(), end, session.isolation.unmerged)
        if session.log.stored:
            session.hub.results.add(result)
        session.hub.notifier.ended(session.scope, result)
