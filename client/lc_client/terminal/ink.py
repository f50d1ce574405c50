"""Turns styled text into rows for a terminal. Everything that rich draws passes through here."""

from __future__ import annotations

import io
import os
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, TextIO, cast

from rich.color import Color, ColorSystem
from rich.style import Style, StyleType
from rich.text import Text

from lc_client.terminal import theme

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

MIN_WIDTH = 10
# From the second column: an erase from the top left corner makes tmux copy the screen to its scrollback.
ERASE_DOWN = "\r\x1b[K\x1b[C\x1b[J\r"


def terminal_size(file: TextIO) -> os.terminal_size:
    try:
        columns, lines = os.get_terminal_size(file.fileno())
    except OSError:
        columns = lines = 0
    return os.terminal_size((columns or 80, lines or 24))


class Ink:
    def __init__(self, columns: Callable[[], int], theme_name: str = "auto") -> None:
        self._columns = columns
        self.theme = theme.resolve(theme_name)
        self.tints = theme.tints(self.theme)
        self._colourless = theme.colourless()

    @property
    def width(self) -> int:
        # Terminals disagree on where the cursor is once the last column has been written.
        return max(MIN_WIDTH, self._columns() - 1)

    def row(self, text: Text) -> str:
        """One line, left for the terminal to wrap, so that it is copied as one."""
        # Text.render does the same, but slowly: it works out the style of each piece anew.
        plain, spans = text.plain, text.spans
        if not spans:
            return self.paint(plain, text.style)
        cuts = sorted({0, len(plain), *(edge for span in spans for edge in span[:2])})
        layers = [[text.style] for _ in cuts]
        for start, end, style in spans:
            for styles in layers[bisect_left(cuts, start) : bisect_left(cuts, end)]:
                styles.append(style)
        return "".join(self.paint(plain[a:b], *layers[n]) for n, (a, b) in enumerate(pairwise(cuts)))

    def paint(self, words: str, *styles: StyleType) -> str:
        """Later styles are laid over earlier ones."""
        on, off = _switches(styles, self.theme, self._colourless)
        return f"{on}{words}{off}" if words else ""

    def clipped(self, text: Text, indent: int = 0) -> str:
        text.expand_tabs(4)
        text.truncate(max(1, self.width - indent), overflow="ellipsis")
        return self.row(text)

    def wrap(self, text: Text, indent: int = 0) -> list[Text]:
        width = max(MIN_WIDTH // 2, self.width - indent)
        if text.plain.isprintable() and text.cell_len <= width:
            return [text]
        # Only justifying needs the console, whose import would be a twentieth of the terminal's start.
        return list(text.wrap(cast("Console", None), width, overflow="fold"))

    def hanging(self, first: Text, rest: Text, rows: list[Text]) -> list[str]:
        """`rows`, with `first` before the first and `rest` before the others."""
        for row in rows:
            row.rstrip()
        return [self.row(rest if n else first) + self.row(row) for n, row in enumerate(rows)]

    def paragraph(self, text: Text, lead: Text | None = None) -> list[str]:
        lead = lead or Text()
        return self.hanging(lead, Text(" " * lead.cell_len), self.wrap(text, lead.cell_len))

    def block(self, renderable: RenderableType) -> list[str]:
        from rich.console import Console

        console = Console(
            file=io.StringIO(), width=self.width, height=25, markup=False, emoji=False, tab_size=4
        )
        lines = console.render_lines(renderable, pad=False)
        return ["".join(self.paint(piece.text, piece.style or "") for piece in line) for line in lines]


@lru_cache(maxsize=512)
def _switches(styles: tuple[StyleType, ...], theme_name: str, colourless: bool) -> tuple[str, str]:
    """The sequences that switch a style on and off."""
    style = Style.combine(Style.parse(each) if isinstance(each, str) else each for each in styles)
    # A link's address would travel inside a control sequence, unseen.
    style = style.update_link(None)
    if style.color and (number := theme.stand_ins(theme_name).get(style.color.name)):
        style += Style(color=Color.from_ansi(number))
    style = style.without_color if colourless else style
    on, _, off = style.render("|", color_system=ColorSystem.EIGHT_BIT).partition("|")
    return on, off
