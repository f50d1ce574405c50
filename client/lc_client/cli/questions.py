"""Puts an approval to the person at the controlling terminal."""

import select
import termios
from contextlib import suppress
from typing import TextIO

from lc_client.cli.displays import Display, FinalAnswer
from lc_client.client import Client
from lc_client.errors import RemoteError
from lc_client.terminal import questions
from lc_client.terminal.printer import Printer
from lc_client.terminal.tty import keyboard_and_screen
from lc_shared.events import Approval


def put_question(client: Client, approval: Approval, display: Display) -> None:
    """Returns once it is answered, here or elsewhere. If the terminal closes, it stays in the inbox."""
    # A second connection hears of the answer, so that the first keeps its events for the caller.
    with (
        suppress(OSError, termios.error, RemoteError),
        Client(start=False) as listener,
        keyboard_and_screen() as (keyboard, screen),
    ):
        listener.call("session.subscribe", session=approval["session"], since=approval["seq"])
        if isinstance(display, FinalAnswer):
            Printer(screen).event(approval)
        termios.tcflush(keyboard, termios.TCIFLUSH)  # What was typed before it appeared is no answer to it.
        while line := _read(approval, listener, keyboard, screen):
            if answer := questions.interpret(line, approval):
                client.call("approval.answer", id=approval["id"], answer=answer[0], feedback=answer[1])
                return
        print(file=screen)


def _read(approval: Approval, listener: Client, keyboard: TextIO, screen: TextIO) -> str | None:
    """A line that the user typed, or None if the question has gone meanwhile."""
    print(questions.options(approval), end="", file=screen, flush=True)
    watched = [keyboard.fileno(), listener.fileno()]
    while listener.pending or watched[0] not in select.select(watched, [], [])[0]:
        events = [message["params"] for message in listener.receive_ready()]
        if any(event["type"] == "answer" and event["id"] == approval["id"] for event in events):
            termios.tcflush(keyboard, termios.TCIFLUSH)
            return None
    if line := keyboard.readline():
        return line
    print(file=screen, flush=True)  # Ctrl+D is a no. On a terminal that has closed, this raises.
    return "no"
