"""Puts the inline front end together, and runs it."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from prompt_toolkit.application import Application, run_in_terminal
from prompt_toolkit.output import ColorDepth
from rich.cells import cell_len
from rich.text import Text

from lc_client.terminal import phrases, theme
from lc_client.terminal.conversation import Conversation
from lc_client.terminal.ink import Ink
from lc_client.terminal.inline import keys, layout, status
from lc_client.terminal.inline.composer import Composer
from lc_client.terminal.inline.keyboard import Keyboard
from lc_client.terminal.inline.menus import MENU_ROWS, Picker
from lc_client.terminal.inline.screen import Screen
from lc_client.terminal.renderer import Renderer
from lc_client.terminal.slash import Commands
from lc_shared import __version__
from lc_shared.text import with_tilde

if TYPE_CHECKING:
    from lc_client.terminal.frontends import Start
    from lc_shared.events import Event

T = TypeVar("T")

REDRAW_SECONDS = 1 / 60
ESCAPE_SECONDS = 0.05  # How long a lone Esc waits to become the start of another key.
HINT = " (Ctrl+O)"


def run(start: Start) -> int:
    return asyncio.run(Inline(start).run())


class Inline:
    def __init__(self, start: Start) -> None:
        self._screen = Screen()
        self._conversation = conversation = Conversation(start, self)
        self._ink = Ink(lambda: self._screen.get_size().columns, start.settings["terminal.theme"])
        self._renderer = Renderer(
            self._ink, own=conversation.own, footer=start.settings["terminal.footer"], hint=HINT
        )
        commands = Commands(conversation, self._renderer, keys.HELP)
        self._composer = composer = Composer(conversation, commands)
        self._above, self._below = layout.Rows(), layout.Rows()
        self._tick: asyncio.TimerHandle | None = None
        prompt = self._ink.row(Text("› ", "bold cyan"))
        self._app: Application[int] = Application(
            layout.build(self._above, composer, self._below, prompt, self._hint, self._parked),
            key_bindings=keys.bindings(conversation, commands, composer),
            input=Keyboard(),
            output=self._screen,
            color_depth=ColorDepth.MONOCHROME if theme.colourless() else ColorDepth.DEPTH_8_BIT,
            include_default_pygments_style=False,
            erase_when_done=True,
            min_redraw_interval=REDRAW_SECONDS,
            terminal_size_polling_interval=None,
        )
        self._app.ttimeoutlen = self._app.timeoutlen = ESCAPE_SECONDS
        self._screen.serve(self._app, self._frame, self._parked)

    async def run(self) -> int:
        conversation, loop = self._conversation, asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            loop.add_signal_handler(number, self.leave, 128 + number)
        self.say(f"lc {__version__} · {phrases.visible(with_tilde(conversation.state.cwd))}", "dim")
        try:
            return await self._app.run_async(lambda: conversation.link.spawn(conversation.begin()))
        except EOFError:
            return 128 + signal.SIGHUP
        finally:
            self._composer.close()
            self._renderer.end_reply()
            self._renderer.say(conversation.farewell())
            self._screen.write_raw("".join(f"{row}\n" for row in self._renderer.take()))
            self._screen.flush()
            await conversation.link.aclose()

    def event(self, event: Event) -> None:
        self._renderer.syntax = not self._conversation.catching_up
        self._renderer.event(event)
        self.changed()

    def say(self, text: str, tone: str = "") -> None:
        self._renderer.say(text, tone)
        self.changed()

    def echo(self, typed: str) -> None:
        self._renderer.echo(typed)
        self.changed()

    def table(self, rows: Sequence[tuple[str, str]]) -> None:
        self._renderer.table(rows)

    def shell(self, running: str | None) -> None:
        self._renderer.shell(running)
        self.changed()

    def expand(self) -> bool:
        return self._renderer.expand()

    def changed(self) -> None:
        self._app.invalidate()

    def edit(self, text: str) -> None:
        self._composer.edit(text)

    def leave(self, code: int = 0) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit(result=code)

    async def choose(self, title: str, labels: Sequence[str], current: int = 0) -> int | None:
        picked: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()
        self._composer.open(Picker(title, labels, current, picked.set_result))
        self.changed()
        return await picked

    async def aside(self, dialogue: Callable[[], T]) -> T:
        return await run_in_terminal(dialogue)

    def _parked(self) -> bool:
        """Whether a row of text may stand above the cursor."""
        draft = self._composer.folds.labelled(self._composer.buffer.text).expandtabs(4)
        return len(self._above.rows) > 1 or "\n" in draft or cell_len(f"› {draft}") > self._ink.width

    def _hint(self) -> str:
        composer = self._composer
        if composer.buffer.text:
            return composer.completer.hint()
        if composer.dialog:
            return composer.dialog.hint
        return "" if self._conversation.state.stored else "Ask anything · / commands · @ files · ! shell"

    def _frame(self) -> list[str]:
        """Lay out the live rows, and hand over those that are finished."""
        conversation, composer, ink = self._conversation, self._composer, self._ink
        composer.follow_question()
        height = self._screen.get_size().rows
        room = max(1, min(MENU_ROWS, height - 8))
        rows = [*map(ink.clipped, status.waiting(conversation))]
        if dialog := composer.dialog:
            rows += [""] * bool(rows) + dialog.draw(ink, room)
        elif conversation.busy:
            rows.insert(0, ink.clipped(status.activity(conversation, drafting=bool(composer.buffer.text))))
        # No rule or box: a narrowed terminal would wrap it, and push these rows off the top, out of reach.
        menu = composer.completer.menu
        below = menu.rows(room) if menu else [status.summary(conversation, ink.width)]
        self._below.rows = ["", *map(ink.clipped, below)]
        fixed = ["", *rows, ""] if rows else [""]
        spare = (
            height
            - len(fixed)
            - len(self._below.rows)
            - min(composer.buffer.document.line_count, layout.INPUT_ROWS)
            - 1
        )
        self._above.rows = (self._renderer.live()[-spare:] if spare > 0 else []) + fixed
        if self._tick:
            self._tick.cancel()
        if (conversation.busy and not dialog) or conversation.interrupted:  # At rest, nothing wakes us.
            self._tick = asyncio.get_running_loop().call_later(status.FRAME_SECONDS, self.changed)
        return self._renderer.take()
