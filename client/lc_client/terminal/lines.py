"""The plain front end: lines in and lines out, for dumb terminals, screen readers and scripts."""

from __future__ import annotations

import asyncio
import os
import re
import select
import selectors
import signal
import termios
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from lc_client.endings import exit_code
from lc_client.errors import ClientError
from lc_client.terminal import phrases, questions
from lc_client.terminal.conversation import Conversation
from lc_client.terminal.slash import Commands
from lc_client.terminal.transcript import Transcript
from lc_shared.text import plain

if TYPE_CHECKING:
    from lc_client.terminal.frontends import Start
    from lc_shared.events import Approval, Event

T = TypeVar("T")


def run(start: Start) -> int:
    # The input may be a file, which only select() can wait on.
    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())) as runner:
        return runner.run(Lines(start).run())


class Lines:
    def __init__(self, start: Start) -> None:
        self._conversation = conversation = Conversation(start, self)
        self._typed = os.isatty(0)  # Otherwise a script is piped in, and each line waits for its turn.
        self._transcript = Transcript(
            own=conversation.own if self._typed else None, footer=start.settings["terminal.footer"]
        )
        self._commands = Commands(conversation, self._transcript)
        self._choice: asyncio.Future[str] | None = None
        self._asked: Approval | None = None
        self._prompt = ""
        self._unread = b""
        self._working = 0
        self._code = 0  # A script ends as its last failure would have.
        self._ready = asyncio.Event()

    async def run(self) -> int:
        loop, link = asyncio.get_running_loop(), self._conversation.link
        self._exit: asyncio.Future[int] = loop.create_future()
        loop.add_signal_handler(signal.SIGINT, self._interrupt)
        try:
            await self._conversation.begin()
            self._code = 0
            link.spawn(self._read())
            return await self._exit
        finally:
            self.say(self._conversation.farewell())
            await link.aclose()

    def event(self, event: Event) -> None:
        self._write(self._transcript.event(event))
        if event["type"] == "run_end":
            self._code = exit_code(event) or self._code
        self.changed()

    def say(self, text: str, tone: str = "") -> None:
        self._write(self._transcript.lines(plain(text).splitlines()))
        self.changed()

    def table(self, rows: Sequence[tuple[str, str]]) -> None:
        self.say("\n".join(f"{name:<24} {phrases.one_line(text)}" for name, text in rows))

    def shell(self, running: str | None) -> None:
        pass

    def expand(self) -> bool:
        self.say(whole := self._transcript.expand())
        return bool(whole)

    def echo(self, typed: str) -> None:
        if not self._typed:
            self.say(f"> {typed}")

    def edit(self, text: str) -> None:
        self.say(f"Not sent: {text}")

    def changed(self) -> None:
        question, prompt = self._conversation.question, ""
        if self._choice:
            prompt = "Number, or Enter for none: "
        elif question:
            if question is not self._asked and self._typed:
                termios.tcflush(0, termios.TCIFLUSH)  # What was typed before it is no answer to it.
            several = len(self._conversation.state.approvals) > 1
            prompt = f"{phrases.subject(question)}\n" * several + questions.options(question)
        elif not (self._conversation.busy or self._working):
            staged = self._conversation.attachments
            prompt = "".join(f"[{phrases.attachment(each)}] " for each in staged) + "> "
        self._asked = question
        self._ready.set() if prompt else self._ready.clear()
        if prompt and prompt != self._prompt and self._typed and not self._exit.done():
            self._write(self._transcript.lines([]) + prompt)
            self._prompt = prompt

    def leave(self, code: int = 0) -> None:
        if not self._exit.done():
            self._exit.set_result(code)

    async def choose(self, title: str, labels: Sequence[str], current: int = 0) -> int | None:
        self._choice = choice = asyncio.get_running_loop().create_future()
        numbers = {own[1]: n for n, label in enumerate(labels) if (own := re.match(r"\W*(\d+)\. ", label))}
        if len(numbers) != len(labels):  # Those of /tree are numbered already, and from 0.
            numbers = {str(n + 1): n for n in range(len(labels))}
            labels = [f"{n:>3}) {label}" for n, label in enumerate(labels, 1)]
        self.say("\n".join([title, *labels]).lstrip("\n"))
        return numbers.get((await choice).strip())

    async def aside(self, dialogue: Callable[[], T]) -> T:
        return dialogue()  # The loop stands still, so nothing else reads the keyboard meanwhile.

    def _interrupt(self) -> None:
        if not (self._conversation.busy or self._conversation.interrupted):
            self.say("Press Ctrl+C again to exit")
        self._conversation.interrupt()

    def _write(self, text: str) -> None:
        if text:
            print("\n" * bool(self._prompt) + text, end="", flush=True)
            self._prompt = ""

    async def _read(self) -> None:
        while line := await self._next_line():
            self._prompt = ""
            if self._choice:
                self._choice.set_result(line)
                self._choice = None
            elif self._asked and not line.startswith("/"):
                if answer := questions.interpret(line, self._asked):
                    self._conversation.answer(self._asked, *answer)
            else:
                self._working += 1
                self._conversation.link.spawn(self._submit(line))
            self.changed()
        self.leave(0 if self._typed else self._code)

    async def _next_line(self) -> str:
        if not self._typed:
            await self._ready.wait()
        while b"\n" not in self._unread and (more := await _more_input()):
            self._unread += more
        line, end, self._unread = self._unread.partition(b"\n")
        return (line + end).decode("utf-8-sig", "replace").replace("\r\n", "\n")

    async def _submit(self, line: str) -> None:
        try:
            await self._commands.submit(line)
        except ClientError as error:
            self._conversation.report(error)
            self._code = 1
        finally:
            self._working -= 1
            self.changed()


async def _more_input() -> bytes:
    loop = asyncio.get_running_loop()
    readable = asyncio.Event()
    loop.add_reader(0, readable.set)
    try:
        # A question may flush a line after the loop has seen it.
        while not select.select([0], [], [], 0)[0]:
            readable.clear()
            await readable.wait()
        return os.read(0, 1 << 16)
    except OSError:  # The terminal was closed.
        return b""
    finally:
        loop.remove_reader(0)
