"""One of the editor's threads. It has a connection of its own, since it has an environment of its own."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, get_args

import acp
from acp import schema

from lc_client.bridges.acp.updates import Updates, aside, choices
from lc_client.errors import ClientError, RemoteError
from lc_client.link import Link
from lc_client.terminal.state import SessionState
from lc_shared.events import Approval, Event, Mode
from lc_shared.methods.sessions import Sent, SessionInfo
from lc_shared.text import scrub

logger = logging.getLogger(__name__)

EVERYTHING = 1 << 62
BEHIND = 100  # Updates that wait for the editor. Past that, a tool's live output is skipped.


class EditorSession:
    """`flags` are those of `lc acp`, as parameters of `session.send`."""

    id: str  # As the editor knows it.
    _state: SessionState

    def __init__(self, editor: acp.Client, link: Link, flags: dict[str, Any]) -> None:
        self._editor, self._link = editor, link
        link.on_event, link.on_loss, link.on_return = self._take, self._lost, self._rejoin
        link.on_error = logger.error
        self._setup = flags["setup"]
        self._run_params = {**flags, "setup": {}, "options": flags["options"].copy()}
        self._outbox: asyncio.Queue[Any] = asyncio.Queue()
        self._questions: dict[str, asyncio.Task[None]] = {}
        self._catching_up = False
        self._turn = asyncio.Lock()
        self._cancelled = self._cut_off = False

    @property
    def modes(self) -> schema.SessionModeState:
        return schema.SessionModeState(
            current_mode_id=self._run_params["options"].get("permissions", self._mode),
            available_modes=[schema.SessionMode(id=mode, name=mode) for mode in get_args(Mode)],
        )

    async def open(self, id: str | None) -> None:
        """Start a session, or else load one and show its past."""
        self._link.start()
        info: SessionInfo = await self._link.call(
            "session.open", setup=self._setup, **{} if id is None else {"session": id}
        )
        self.id, self._state, self._mode = id or info["id"], SessionState(info), info["permissions"]
        self._updates = Updates(info["cwd"])
        self._link.spawn(self._send_updates())
        await self._subscribe(recent=EVERYTHING)
        await self._outbox.join()
        self._link.spawn(self._offer_commands())

    async def prompt(self, message: dict[str, Any]) -> schema.StopReason:
        """The turn lasts until the session is at rest, so it covers what a terminal adds meanwhile."""
        async with self._turn:
            self._cancelled = False
            try:
                return await self._see_through(message)
            except RemoteError:
                if self._cancelled:
                    return "cancelled"
                raise
            finally:
                await self._outbox.join()

    async def cancel(self) -> None:
        self._cancelled = True
        await self._call("session.stop")

    async def set_mode(self, mode: str) -> None:
        await self._call("session.configure", setup={"permissions": mode})
        self._run_params["options"].pop("permissions", None)

    async def finish(self) -> None:
        """Close it, and cancel the editor's own turn. What a terminal has started goes on."""
        if self._turn.locked():
            await self.cancel()
        async with self._turn:
            await self.aclose()

    async def aclose(self) -> None:
        """A run goes on without the editor, and its questions wait in the inbox."""
        for task in self._questions.values():
            task.cancel()
        await self._link.aclose()

    async def _see_through(self, message: dict[str, Any]) -> schema.StopReason:
        sent: Sent = await self._call("session.send", **message, **self._run_params)
        if sent["input"] is None:
            switch = f"\nTo go on there, load session {sent['switch']}." if "switch" in sent else ""
            self._show(aside(sent.get("output", "") + switch))
            return "end_turn"
        info: SessionInfo = await self._call("session.wait")
        if self._cancelled and any(item["seq"] == sent["input"] for item in info["queue"]):
            await self._call("session.drop", input=sent["input"])
        end = info["last_run"]
        if self._cancelled or not end or end["outcome"] in ("stopped", "interrupted"):
            return "cancelled"
        if end["error"]:
            raise ClientError(end["error"]["message"])
        if end["outcome"] == "limit":
            return "max_tokens" if self._cut_off else "max_turn_requests"
        return "end_turn"

    async def _call(self, method: str, **params: Any) -> Any:
        await self._link.connect()
        return await self._link.call(method, session=self._state.id, **scrub(params))

    async def _rejoin(self) -> None:
        if not self._state.stored:  # A session without input lived only in the daemon that has gone.
            self._state = SessionState(await self._link.call("session.open", setup=self._state.setup))
            self._state.seq = 0
        await self._subscribe(since=self._state.seq)

    async def _subscribe(self, **start: int) -> None:
        self._catching_up = True
        self._state.load(await self._link.call("session.subscribe", session=self._state.id, **start))
        self._catching_up = False
        self._settle_questions()

    def _lost(self) -> None:
        self._state.approvals = {}
        self._settle_questions()

    def _take(self, event: Event) -> None:
        self._state.apply(event)
        match event["type"]:
            case "user" if event["origin"] == self._link.client.id:
                return
            case "progress" if self._outbox.qsize() > BEHIND:
                return
            case "assistant":
                self._cut_off = event["stop"] == "length"
            case "setup" if not self._catching_up:
                self._note_mode(event["setup"].get("permissions", self._mode))
            case "run_end" if "window" in event and not self._catching_up:
                spent = self._state.cost
                cost = None if spent is None else schema.Cost(amount=spent, currency="USD")
                self._show([schema.UsageUpdate(used=event["context"], size=event["window"], cost=cost)])
        self._show(self._updates.of(event))
        self._settle_questions()

    def _note_mode(self, mode: Mode) -> None:
        if mode != self._mode:
            self._mode = mode
            self._run_params["options"].pop("permissions", None)  # A later choice outranks the flag.
            self._show([schema.CurrentModeUpdate(current_mode_id=mode)])

    def _settle_questions(self) -> None:
        """Put each open approval to the editor, and take back those that were answered elsewhere."""
        open = {} if self._catching_up else self._state.approvals
        for id in self._questions.keys() - open.keys():
            self._questions.pop(id).cancel()
        for id in open.keys() - self._questions.keys():
            self._questions[id] = asyncio.create_task(self._ask(open[id]))

    async def _ask(self, approval: Approval) -> None:
        await self._outbox.join()
        question = self._updates.question(approval)
        try:
            outcome = (await self._editor.request_permission(self.id, question, choices(approval))).outcome
        except (acp.RequestError, ValueError, ConnectionError):
            return self._show(aside(f"This waits for `lc approve {approval['id']}`: {question.title}"))
        with suppress(ClientError):  # It has been answered elsewhere meanwhile.
            if isinstance(outcome, schema.DeniedOutcome):  # The SDK's name for "the turn was cancelled".
                return await self.cancel()
            answer = outcome.option_id if outcome.option_id in ("approve", "always") else "deny"
            self._show([schema.ToolCallProgress(tool_call_id=question.tool_call_id, status="in_progress")])
            await self._link.call("approval.answer", id=approval["id"], answer=answer)
        return None

    async def _offer_commands(self) -> None:
        commands = [
            schema.AvailableCommand(
                name=item["name"],
                description=item["description"],
                input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=item["hint"]))
                if item["hint"]
                else None,
            )
            for item in (await self._call("session.commands"))["items"]
        ]
        self._show([schema.AvailableCommandsUpdate(available_commands=commands)])

    def _show(self, updates: Iterable[Any]) -> None:
        for update in updates:
            self._outbox.put_nowait(update)

    async def _send_updates(self) -> None:
        while True:
            update = await self._outbox.get()
            with suppress(ConnectionError):
                await self._editor.session_update(self.id, update)
            self._outbox.task_done()
