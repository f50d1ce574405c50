"""The person at the controlling terminal, who can be asked wherever stdin and stdout lead."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


@contextmanager
def keyboard_and_screen() -> Iterator[tuple[TextIO, TextIO]]:
    with open("/dev/tty", errors="replace") as keyboard, open("/dev/tty", "w", errors="replace") as screen:
        yield keyboard, screen
