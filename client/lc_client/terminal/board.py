"""A live table of all sessions, from which to attach, steer, approve or stop."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import time
from typing import TYPE_CHECKING, Any

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, ConditionalContainer, HSplit, Layout, Window
from rich.text import Text

from lc_client.errors import ClientError
from lc_client.link import Link
from lc_client.terminal import phrases
from lc_client.terminal.ink import Ink, terminal_size
from lc_client.terminal.inline.layout import Rows
from lc_client.terminal.panels import Panel
from lc_shared.text import scrub

if TYPE_CHECKING:
    from lc_client.client import Client
    from lc_shared.events import Approval
    from lc_shared.methods.sessions import SessionRow
    from lc_shared.methods.terminal import Changed

REFRESH_SECONDS = 0.5  # While something runs. Otherwise the board sleeps until a session changes.
SEEN_SECONDS = 0.5  # A question that has only just come into view cannot be what a key was meant for.
KEYS = "↑↓ select · Enter attach · s steer · y approve · n deny · x stop · q quit"
_COLOURS = {"waiting": "bold yellow", "running": "green", "interrupted": "red", "idle": "dim"}


def pick_session(client: Client, theme: str) -> str | None:
    """Show the board until the user leaves it, and return the session that they want to attach to."""
    return asyncio.run(Board(client, theme).run())


class Board:
    def __init__(self, client: Client, theme: str) -> None:
        self._link = Link(client)
        self._link.on_error = lambda error: self._tell(str(error))
        self._link.on_loss = lambda: self._tell("The daemon has gone. This is what it last said.")
        self._ink = Ink(lambda: terminal_size(sys.stdout).columns, theme)
        self._sessions: list[SessionRow] = []
        self._approvals: dict[str, Approval] = {}
        self._selected = self._message = self._steering = ""
        self._in_view: Approval | None = None
        self._in_view_since = 0.0
        self._rows, self._input = Rows(), Buffer(multiline=False)
        field = Window(BufferControl(self._input), height=1, get_line_prefix=lambda *_: "steer › ")
        steering = Condition(lambda: bool(self._steering))
        self._app: Application[str | None] = Application(
            Layout(HSplit([Window(self._rows), ConditionalContainer(field, steering)]), field),
            key_bindings=self._keys(steering),
            full_screen=True,
            before_render=lambda _: self._draw(),
            terminal_size_polling_interval=None,
        )
        self._app.ttimeoutlen = self._app.timeoutlen = 0.05

    async def run(self) -> str | None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._app.exit)
        self._link.start()
        self._link.spawn(self._link.watch(self._refresh))
        try:
            return await self._app.run_async()
        except EOFError:
            return None
        finally:
            await self._link.aclose()

    async def _refresh(self, changed: Changed) -> float | None:
        found: list[SessionRow] = (await self._link.call("session.list", all=True))["sessions"]
        infos = [await self._link.call("session.info", session=row["id"]) for row in changed["waiting"]]
        self._approvals = {info["id"]: info["approvals"][0] for info in infos if info["approvals"]}
        # Active sessions are in a fixed order, so that rows do not trade places at each step.
        active = ("waiting", "running")
        self._sessions = sorted(found, key=lambda r: (0, r["id"]) if r["status"] in active else (1, ""))
        if self._selected not in (row["id"] for row in found):
            self._selected = self._sessions[0]["id"] if found else ""
        self._app.invalidate()
        return REFRESH_SECONDS if any(row["status"] == "running" for row in found) else None

    def _draw(self) -> None:
        ink, height = self._ink, terminal_size(sys.stdout).lines - bool(self._steering)
        approval, panel = self._approvals.get(self._selected), Panel(ink, full=True)
        if approval:
            panel.question(approval)
        if len(panel.rows) > height - 8:  # Nobody should approve what they cannot see.
            approval, panel.rows = (
                None,
                [ink.clipped(Text("Its question is long. Attach to answer it.", "yellow"))],
            )
        if approval != self._in_view:
            self._in_view, self._in_view_since = approval, time.monotonic()
        room = max(1, height - len(panel.rows) - 5)
        first = max(0, min(self._index() - room // 2, len(self._sessions) - room))
        statuses = [row["status"] for row in self._sessions]
        tally = "".join(f" · {statuses.count(status)} {status}" for status in _COLOURS if status in statuses)
        lines = [Text.assemble(("Sessions", "bold"), (tally, "dim")), Text()]
        lines += map(self._line, self._sessions[first : first + room])
        lines += [Text("  There are none yet. Start one with lc or lc bg.", "dim")] * (not self._sessions)
        rows = [*map(ink.clipped, lines), "", *panel.rows]
        keys = "Enter sends · Esc cancels" if self._steering else KEYS
        last = Text(phrases.one_line(self._message), "yellow") if self._message else Text(keys, "dim")
        self._rows.rows = [*rows, *[""] * (height - len(rows) - 1), ink.clipped(last)]

    def _line(self, row: SessionRow) -> Text:
        chosen, spare = row["id"] == self._selected, max(0, self._ink.width - 36)
        status = row["outcome"] if row["status"] == "idle" and row["outcome"] else row["status"]
        cells = [
            (row["name"] or row["id"], 12, "bold cyan" * chosen),
            (status, 11, "red" if status == "failed" else _COLOURS[row["status"]]),
            (phrases.dollars(row["cost"]) if row["cost"] else "", 7, "dim"),
            (os.path.basename(row["cwd"]), spare // 5, "dim"),
            (row["title"], spare * 2 // 5 if row["activity"] else spare, "bold" * chosen),
            (row["activity"], spare, "cyan"),
        ]
        line = Text.assemble(("❯ " * chosen or "  ", "bold cyan"))
        for content, width, style in cells:
            (cell := Text(phrases.one_line(content), style)).truncate(
                max(1, width), overflow="ellipsis", pad=True
            )
            line += cell + " "
        line.rstrip()
        return line

    def _index(self) -> int:
        return next((n for n, row in enumerate(self._sessions) if row["id"] == self._selected), 0)

    def _move(self, step: int) -> None:
        self._selected = self._sessions[(self._index() + step) % len(self._sessions)]["id"]
        self._message = ""

    def _answer(self, answer: str) -> None:
        if self._in_view and time.monotonic() > self._in_view_since + SEEN_SECONDS:
            self._ask("approval.answer", id=self._in_view["id"], answer=answer)

    def _steer(self, session: str) -> None:
        self._steering, self._message = session, ""
        self._input.reset()

    def _enter(self) -> None:
        if self._input.text.strip():
            self._link.spawn(self._send(self._steering, self._input.text))
        self._steer("")

    async def _send(self, session: str, text: str) -> None:
        try:
            await self._link.connect()
            sent = await self._link.call("session.send", session=session, text=scrub(text), delivery="steer")
        except ClientError:
            self._steering, self._input.document = session, Document(text)
            raise
        self._tell(sent.get("output", ""))

    def _ask(self, method: str, **params: Any) -> None:
        self._message = ""
        self._link.spawn(self._link.call(method, **params))

    def _tell(self, message: str) -> None:
        self._message = message
        self._app.invalidate()

    def _keys(self, steering: Condition) -> KeyBindings:
        keys, browsing = KeyBindings(), ~steering & Condition(lambda: bool(self._selected))
        for names, condition, action in (
            ("<any>", ~steering, lambda _: None),
            ("up k", browsing, lambda _: self._move(-1)),
            ("down j", browsing, lambda _: self._move(1)),
            ("enter", browsing, lambda _: self._app.exit(result=self._selected)),
            ("y", browsing, lambda _: self._answer("approve")),
            ("n", browsing, lambda _: self._answer("deny")),
            ("x", browsing, lambda _: self._ask("session.stop", session=self._selected)),
            ("s", browsing, lambda _: self._steer(self._selected)),
            ("enter", steering, lambda _: self._enter()),
            ("escape c-c", steering, lambda _: self._steer("")),
            ("q escape c-c c-d", ~steering, lambda _: self._app.exit()),
        ):
            for name in names.split():
                keys.add(name, filter=condition)(action)
        return keys
