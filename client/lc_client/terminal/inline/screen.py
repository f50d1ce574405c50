"""Prints finished rows above a prompt_toolkit application, in the same write that redraws it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Point, Size
from prompt_toolkit.output.vt100 import Vt100_Output

from lc_client.terminal.ink import ERASE_DOWN, terminal_size

# Terminals that know these show a frame all at once. The others ignore them.
BEGIN_FRAME, END_FRAME = "\x1b[?2026h", "\x1b[?2026l"


class Screen(Vt100_Output):
    def __init__(self) -> None:
        super().__init__(sys.stdout, _size, term=os.environ.get("TERM"), enable_cpr=False)
        self._in_frame = False

    def serve(
        self, app: Application[int], finished: Callable[[], list[str]], parked: Callable[[], bool]
    ) -> None:
        """While `parked`, the cursor waits at the top of the application.

        After a resize some terminals wrap the rows above the cursor anew and others do not, so only
        from there is it known what to erase.
        """

        def begin(_: object) -> None:
            self._in_frame = True
            self.write_raw(BEGIN_FRAME)
            if rows := finished():
                app.renderer.erase()
                self.write_raw("".join(f"{row}\r\n" for row in rows))

        def end(_: object) -> None:
            if parked() and not app.is_done:
                self.hide_cursor()
                self.write_raw("\r")
                self.cursor_up(app.renderer._cursor_pos.y)
                app.renderer._cursor_pos = Point(0, 0)
            self.write_raw(END_FRAME)
            self._in_frame = False
            self.flush()

        app.before_render += begin
        app.after_render += end

    def cursor_backward(self, amount: int) -> None:
        # In tmux, backspaces find the start of a row that narrowing has wrapped. A cursor move does not.
        self.write_raw("\b" * amount)

    def erase_down(self) -> None:
        self.write_raw(ERASE_DOWN)

    def flush(self) -> None:
        if not self._in_frame:
            with suppress(OSError):  # The terminal was closed, which the keyboard's end will tell.
                super().flush()


def _size() -> Size:
    size = terminal_size(sys.stdout)
    return Size(rows=size.lines, columns=size.columns)
