"""Follows one prompt to the end of its own run, which may have to wait for another's."""

from __future__ import annotations

import select
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from lc_client.cli.ctrl_c import CtrlC
from lc_client.client import Client, result_of
from lc_client.errors import RemoteError

if TYPE_CHECKING:
    from collections.abc import Callable

    from lc_client.cli.displays import Display
    from lc_shared.events import Event, RunEnd
    from lc_shared.methods.sessions import Sent


class Errand:
    """If it is `attended`, approvals are put to the person at the terminal."""

    def __init__(self, client: Client, attended: bool) -> None:
        self.queued: int | None = None  # The prompt's entry, unless it has been dropped.
        self.end: RunEnd | None = None
        self.obstacle = ""  # Why the run before it failed.
        self._client, self._attended = client, attended
        self._ctrl_c = CtrlC()
        self._session = ""
        self._sent: Sent | None = None
        self._start: list[Event] = []  # The latest `run_start`, until it turns out to be ours.
        self._running = self._abandoned = False
        self._busy: bool | None = None  # Someone else's run was under way when the prompt came.

    def run(self, params: dict[str, Any], make_display: Callable[[], Display]) -> Sent:
        """Return once its run has ended, or none will come."""
        with ExitStack() as holding:
            holding.enter_context(self._ctrl_c)
            self._request = self._client.request("session.send", **params)
            self.display = make_display()  # A renderer loads while the model thinks.
            try:
                while not (self._sent and (self._sent["input"] is None or self.end or self._abandoned)):
                    with self._ctrl_c.welcome():
                        if not self._client.pending:
                            select.select([self._client], [], [])
                    self._receive()
            except KeyboardInterrupt:
                holding.close()
                self._interrupt(command=params["text"].startswith("/"))
                raise
            finally:
                self.display.close()
        return self._sent

    def _receive(self) -> None:
        message = self._client.receive()
        if "method" in message:
            self._take(message["params"])
        elif message["id"] == self._request:
            self._sent = result_of(message)

    def _take(self, event: Event) -> None:
        self._session = event["session"]
        if self.end:
            return
        match event["type"]:
            case "input" if event["origin"] == self._client.id:
                self.queued = event["seq"]
            case "dropped" if event["input"] == self.queued:
                self.queued, self._abandoned = None, True
            case "status" if self.queued and not self._running:
                self._abandoned = event["status"] in ("idle", "interrupted")
            case "status" if self._busy is None:
                self._busy = event["status"] in ("running", "waiting")
            case "run_end" if not self._running:
                self.obstacle = f" {event['error']['message']}" if event["error"] else ""
            case "run_start":
                self._start = [event]
            case "user" if event["input"] == self.queued:
                self._running = True
                for each in (*self._start, event):
                    self.display.event(each)
            case "setup" | "status" | "input":
                pass
            case _ if self._running or not self.queued:
                self._show(event)

    def _show(self, event: Event) -> None:
        if event["type"] == "run_end":
            self.end = event
        self.display.event(event)
        if event["type"] == "approval" and self._attended:
            from lc_client.cli.questions import put_question

            with self._ctrl_c.welcome():
                put_question(self._client, event, self.display)

    def _interrupt(self, command: bool) -> None:
        """Ctrl+C takes back this prompt alone: its run, or else its place in the queue."""
        self._attended = False
        # Of a slash command nothing is heard until it has ended.
        while not (self.queued or self._sent or (command and self._session)):
            self._receive()
        if self.queued and not self._running:
            with suppress(RemoteError):  # It has just been delivered.
                self._client.call("session.drop", session=self._session, input=self.queued)
        self._catch_up()
        commanding = not (self.queued or self._sent or self._busy)
        if commanding or (self._running and not self.end):
            self._client.call("session.stop", session=self._session)
            with suppress(RemoteError):  # A command answers that it was stopped.
                self._catch_up()

    def _catch_up(self) -> None:
        while self._client.pending:
            self._receive()
