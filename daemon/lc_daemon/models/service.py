"""The daemon's one door to models: it schedules a request, retries it and prices the reply."""

import random
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import trio
from msgspec import structs

from lc_daemon.errors import ModelError, describe
from lc_daemon.messages import Reply, Request
from lc_daemon.models import dialects, omissions
from lc_daemon.models.advice import explain
from lc_daemon.models.catalogue import Catalogue
from lc_daemon.models.connections import IDLE_SECONDS, Connections, Route
from lc_daemon.models.embedded import Embedded, Served
from lc_daemon.models.exchange import Silence, Unreachable, exchange
from lc_daemon.models.failures import Refusal
from lc_daemon.models.ledger import Ledger
from lc_daemon.models.model import Model, resolve
from lc_daemon.models.omissions import Omissions
from lc_daemon.models.scheduler import Scheduler
from lc_daemon.models.watcher import Watcher
from lc_daemon.models.windows import Windows, too_small

RETRIES = {"rate_limit": 10, "overloaded": 6, "network": 5}
FIRST_DELAY, LONGEST_DELAY = 0.5, 30
LONGEST_ASKED_DELAY = 300


class Models:
    resolve = staticmethod(resolve)

    def __init__(self, state: Path) -> None:
        self.connections = Connections()
        self.ledger = Ledger(state)
        self._catalogue = Catalogue()
        self._windows = Windows(self.connections, self._catalogue)
        self._embedded = Embedded(state)
        self._schedulers: defaultdict[str, Scheduler] = defaultdict(Scheduler)

    async def serve(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._embedded.serve)
            nursery.start_soon(self._catalogue.serve)
            while True:
                await trio.sleep(IDLE_SECONDS / 5)
                await self.connections.close_idle()

    async def window(self, model: Model, watcher: Watcher) -> int:
        """The size of the model's context window, in tokens."""
        if not model.embedded:
            return await self._windows.of(model, watcher)
        async with self._running(model, watcher) as served:
            return min(served.window, model.profile.context_window or served.window)

    async def reply(
        self,
        model: Model,
        wire: Mapping[str, Any],
        request: Request,
        watcher: Watcher,
        *,
        timeout: float,
        background: bool,
    ) -> Reply:
        """A whole reply, or a ModelError once there is nothing left to try."""
        scheduler = self._schedulers[model.provider.base_url]
        omitted = omissions.plan(request.messages)
        failures = 0
        await self._catalogue.preload(model)

        def waiting() -> None:
            if not failures:  # A retry has announced its own wait.
                watcher.progress(f"Waiting for a turn at {model.route.origin}")

        while True:
            asked = trio.current_time()
            try:
                async with scheduler.turn(model.provider.max_concurrent, background, waiting):
                    reply = await self._attempt(model, wire, request, omitted, watcher, timeout)
                break
            except ModelError as error:
                last = failures >= _retries(error)
                # Not counted as a failure, and yet it ends: there is only so much to leave out.
                if (fewer := _leave_out_more(error, model, request, omitted, watcher, last)) != omitted:
                    omitted = fewer
                    continue
                failures += 1
                await self._recover(error, failures, model, scheduler, watcher)
        waited = trio.current_time() - asked - reply.streamed  # For a turn, and then for the first event.
        cost = await self._catalogue.cost(model, reply.usage) if reply.cost is None else reply.cost
        return structs.replace(reply, cost=cost, waited=waited, opaque=omitted.stamp(reply.opaque))

    def _running(self, model: Model, watcher: Watcher) -> AbstractAsyncContextManager[Served]:
        return self._embedded.running(model.id, model.settings.local, model.caller, watcher)

    async def _attempt(
        self,
        model: Model,
        wire: Mapping[str, Any],
        request: Request,
        omitted: Omissions,
        watcher: Watcher,
        timeout: float,
    ) -> Reply:
        body = dialects.body(wire, request, omitted)
        if model.embedded:
            async with self._running(model, watcher) as served:
                model = replace(model, route=Route(model.route.origin, socket=served.socket))
                return await exchange(self.connections, model, body, None, watcher, timeout)
        if limit := self._windows.silent_limit(model):
            text = dialects.body({**wire, "vision": False}, request, omitted)
            if len(text) / 4 > limit:
                self._windows.forget(model)
                raise ModelError("context_overflow", f"The request does not fit. {too_small(model, limit)}")
        return await exchange(self.connections, model, body, request.cache_key, watcher, timeout)

    async def _recover(
        self, error: ModelError, failures: int, model: Model, scheduler: Scheduler, watcher: Watcher
    ) -> None:
        """Wait until the request may be sent again, or raise."""
        retries = _retries(error)
        if isinstance(error, Silence):
            retries = 1
        elif isinstance(error, Unreachable):
            self._windows.forget(model)
            if not self.connections.has_answered(model.route):  # A wrong address will not come right.
                retries = 0
        elif isinstance(error, Refusal) and error.kind == "context_overflow" and error.window:
            self._windows.overflowed(model, error.window)
        backoff = min(FIRST_DELAY * 2 ** (failures - 1), LONGEST_DELAY) * random.uniform(0.75, 1)
        delay = backoff if error.retry_after is None else error.retry_after
        if failures > retries or delay > LONGEST_ASKED_DELAY:
            raise explain(error, model, final=True) from None
        watcher.retry(describe(explain(error, model, final=False)), round(delay, 3))
        if error.kind == "rate_limit":
            scheduler.back_off(delay)
        else:
            await trio.sleep(delay)


def _retries(error: ModelError) -> int:
    usual = RETRIES.get(error.kind, 0)
    if not isinstance(error, Refusal) or error.should_retry is None or error.kind == "context_overflow":
        return usual
    return (usual or RETRIES["overloaded"]) if error.should_retry else 0


def _leave_out_more(
    error: ModelError, model: Model, request: Request, omitted: Omissions, watcher: Watcher, last: bool
) -> Omissions:
    if not isinstance(error, Refusal):
        return omitted
    fewer = omissions.after(error, request.messages, omitted, last_chance=last)
    if (fewer.images, fewer.reasoning) != (omitted.images, omitted.reasoning):
        count = len(fewer.images) - len(omitted.images)
        what = f"{count} of the images" if count else "the model's earlier reasoning"
        watcher.notice(f"{explain(error, model, final=False)} Going on without {what}.")
    return fewer
