"""Shows events on a terminal that takes no input: `lc ask`, `lc follow` and `lc show`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, TextIO

from rich.text import Text

from lc_client.terminal import phrases
from lc_client.terminal.ink import ERASE_DOWN, Ink, terminal_size
from lc_client.terminal.renderer import Renderer

if TYPE_CHECKING:
    from collections.abc import Sequence

    from lc_shared.events import Event

BATCH = 100


class Printer:
    """`own` is the id of the client whose input needs no echo."""

    def __init__(
        self, file: TextIO | None = None, *, own: str | None = None, footer: bool = True, theme: str = "auto"
    ) -> None:
        self._file = file or sys.stdout
        self._size = terminal_size(self._file)
        self._ink = Ink(lambda: self._size.columns, theme)
        self._renderer = Renderer(self._ink, own={own} if own else None, footer=footer)
        self._own = own
        self._live: list[str] = []

    def event(self, event: Event) -> None:
        if event["type"] == "user" and event["origin"] == self._own:
            return
        self._size = terminal_size(self._file)
        self._renderer.event(event)
        live = [] if event["type"] == "approval" else self._renderer.live()  # A prompt may follow.
        if event["type"] == "progress" and "id" not in event:
            live.append(self._ink.clipped(Text(phrases.progress(event), "dim")))
        elif event["type"] == "request" and self._own:
            live.append(self._ink.clipped(Text("Waiting for the model", "dim")))
        self._draw(live[-max(1, self._size.lines - 2) :])

    def replay(self, events: Sequence[Event]) -> None:
        """Nothing of the past is in progress, so it needs no live rows and few writes."""
        for number, event in enumerate(events, 1):
            self._renderer.event(event)
            if number % BATCH == 0:
                self._draw([])

    def close(self) -> None:
        self._renderer.end_reply()
        self._draw([])

    def _draw(self, live: list[str]) -> None:
        final = self._renderer.take()
        if not final and live == self._live:
            return
        # The cursor waits at the top of the live rows, where no resize can lose count of them.
        back = "\r" + (f"\x1b[{len(live) - 1}A" if len(live) > 1 else "") if live else ""
        erase = ERASE_DOWN if self._live else ""
        self._file.write(erase + "".join(f"{row}\n" for row in final) + "\n".join(live) + back)
        self._file.flush()
        self._live = live
