"""Printing for commands that are too quick to load a renderer. No control sequence gets through."""

import sys
from collections.abc import Iterable, Sequence, Sized

from lc_shared.text import one_line, plain

Cells = Iterable[Sequence[object]]


def say(text: str) -> None:
    print(plain(text), flush=True)


def warn(*texts: str) -> None:
    for text in texts:
        print(f"lc: {plain(text)}", file=sys.stderr, flush=True)


def print_json(value: object, *, flush: bool = True) -> None:
    import json

    print(json.dumps(value), flush=flush)


def print_listing(rows: Sized, as_json: bool, header: Sequence[str], cells: Cells, empty: str = "") -> None:
    """`rows` for a program, or their `cells` for a person. `empty` is what to say if there are none."""
    if as_json:
        print_json(rows)
    elif empty and not rows:
        warn(empty)
    else:
        print_table(header, cells)


def print_table(header: Sequence[str], rows: Cells) -> None:
    """Aligned columns. On a terminal the last one is cut to fit."""
    import shutil

    columns = [_one_line_each(list(map(str, column))) for column in zip(header, *rows, strict=True)]
    widths = [max(map(len, column)) for column in columns]
    layout = "  ".join(f"%-{width}s" for width in widths)
    lines = [(layout % row).rstrip() for row in zip(*columns, strict=True)]
    if sys.stdout.isatty():
        room = max(shutil.get_terminal_size().columns, sum(widths[:-1]) + 2 * len(widths) + 10)
        lines = [line[: room - 1] + "…" if len(line) > room else line for line in lines]
    print("\n".join(lines))


def _one_line_each(cells: list[str]) -> list[str]:
    """Most columns need nothing, and one look at the whole of one is far quicker."""
    return cells if one_line(whole := "|".join(cells)) == whole else list(map(one_line, cells))
