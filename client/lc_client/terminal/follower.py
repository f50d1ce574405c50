"""Keeps a front end joined to a session, through switches of session and restarts of the daemon."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lc_client.errors import ClientError, RemoteError
from lc_client.link import Link
from lc_client.terminal.state import SessionState
from lc_shared.text import scrub

if TYPE_CHECKING:
    from lc_client.terminal.display import Display
    from lc_client.terminal.frontends import Start
    from lc_shared.events import Approval, Event
    from lc_shared.methods.sessions import SessionInfo
    from lc_shared.methods.terminal import Changed

RECENT = 120  # Entries shown on attaching.


class Follower:
    def __init__(self, start: Start, display: Display) -> None:
        self.display = display
        self.link = link = Link(start.client)
        self.state = SessionState(start.session)
        self.own = {start.client.id}  # Each connection has an id of its own.
        self.ephemeral = bool(start.params.get("ephemeral"))
        self.others_waiting = 0
        self.catching_up = False
        self._shown: set[str] = set()  # The approvals that catching up has shown.
        self._joined = asyncio.Event()
        link.on_event, link.on_loss, link.on_return = self._take, self._lost, self._rejoin
        link.on_error = self.report

    @property
    def question(self) -> Approval | None:
        return None if self.catching_up else next(iter(self.state.approvals.values()), None)

    async def begin(self) -> None:
        self.link.start()
        self.link.spawn(self.link.watch(self._count_waiting))
        await self._join(self.state.id)

    async def call(self, method: str, /, **params: Any) -> Any:
        """A request about this session, on the user's behalf: it starts the daemon if need be."""
        await self._joined.wait()  # What it caused meanwhile would be shown, and then shown again as history.
        await self.link.connect()
        return await self.link.call(method, session=self.state.id, **scrub(params))

    async def switch(self, session: str) -> None:
        # Not awaited: whatever is typed from now on is for the next session.
        self.link.client.request("session.unsubscribe", session=self.state.id)
        self.display.event({"type": "status", "status": "idle"})  # As far as this terminal goes.
        await self._join(session)

    def report(self, error: Exception) -> None:
        expected = isinstance(error, ClientError)
        self.display.say(str(error) if expected else f"The terminal failed at something: {error!r}", "red")

    async def _join(self, session: str) -> None:
        self._joined.clear()
        try:
            info: SessionInfo = await self.link.call("session.info", session=session)
            self.state = SessionState(info)
            if info["seq"] > RECENT:
                self.display.say(f"For what came before this, see: lc show {info['id']}", "dim")
            await self._subscribe(recent=RECENT)
        finally:
            self._joined.set()
        if self.state.status == "interrupted":
            self.display.say("The last run was interrupted. /resume continues it.", "yellow")

    async def _subscribe(self, **since: int) -> None:
        self.catching_up, self._shown = True, set()
        try:
            self.state.load(await self.link.call("session.subscribe", session=self.state.id, **since))
        finally:
            self.catching_up = False
        for approval in self.state.approvals.values():
            if approval["id"] not in self._shown:
                self.display.event(approval)
        self.display.changed()

    def _take(self, event: Event) -> None:
        if event["session"] != self.state.id:
            return
        self.state.apply(event)
        if self.catching_up and event["type"] == "approval":
            self._shown.add(event["id"])
        elif self.catching_up and event["type"] == "user":
            event["origin"] = ""  # All of the past came from other shells, which goes without saying.
        self.display.event(event)

    def _lost(self) -> None:
        self.state.approvals.clear()
        if self.state.running:  # It crashed, and only the next one can say what was saved.
            self.state.status = "interrupted"
            self.link.spawn(self.link.connect())
        self.display.event({"type": "status", "status": self.state.status})

    async def _rejoin(self) -> None:
        self.own.add(self.link.client.id)
        with suppress(RemoteError):
            await self._subscribe(since=self.state.seq)
            if self.state.status == "interrupted":
                self.display.say("The daemon restarted. /resume continues the run.", "yellow")
            return
        if self.state.stored:
            self.display.say("The daemon restarted, and this session is gone. Here is a new one.", "yellow")
        opening = {"cwd": self.state.cwd, "setup": self.state.setup, "ephemeral": self.ephemeral}
        self.state = SessionState(await self.link.call("session.open", **opening))
        await self._subscribe(recent=0)

    async def _count_waiting(self, changed: Changed) -> None:
        waiting = sum(row["id"] != self.state.id for row in changed["waiting"])
        if waiting != self.others_waiting:
            self.others_waiting = waiting
            self.display.changed()
