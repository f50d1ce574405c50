"""The input line: a draft, which a picker or a question borrows for a while."""

from __future__ import annotations

import asyncio
import os
import time
from typing import TYPE_CHECKING

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import InMemoryHistory

from lc_client.terminal import questions
from lc_client.terminal.inline.completer import Completer
from lc_client.terminal.inline.folds import Folds
from lc_client.terminal.inline.history import InputHistory
from lc_client.terminal.inline.menus import Picker, Question
from lc_client.terminal.pasting import dropped_files
from lc_shared.text import plain

if TYPE_CHECKING:
    from lc_client.terminal.conversation import Conversation
    from lc_client.terminal.slash import Commands
    from lc_shared.events import Delivery

# A question waits for this long a pause in the typing. For as long after one has gone, Enter stops nothing.
QUIET_SECONDS = 0.8


class Composer:
    def __init__(self, conversation: Conversation, commands: Commands) -> None:
        self._conversation, self._commands = conversation, commands
        path = os.path.join(conversation.link.client.state, "input-history")
        self.folds = Folds()
        self.buffer = Buffer(
            history=InMemoryHistory() if conversation.ephemeral else InputHistory(path, self.folds.unfold),
            multiline=True,
            on_text_changed=self._text_changed,
            on_cursor_position_changed=self._cursor_moved,
        )
        self.completer = Completer(self.buffer, conversation, commands)
        self.dialog: Picker | Question | None = None
        self._draft = Document()
        self._typed_at = self._closed_at = -QUIET_SECONDS
        self._recheck: asyncio.TimerHandle | None = None

    def enter(self) -> None:
        dialog, buffer = self.dialog, self.buffer
        if isinstance(dialog, Picker) or (dialog and not buffer.text.startswith("/")):
            if dialog.accept(self.folds.unfold(buffer.text)):
                self._close()
        elif buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        elif self.completer.enter() and (buffer.text or time.monotonic() > self._closed_at + QUIET_SECONDS):
            self.submit()

    def submit(self, delivery: Delivery | None = None) -> None:
        self._conversation.link.spawn(self._commands.submit(self.folds.unfold(self.buffer.text), delivery))
        self.clear()

    def clear(self) -> None:
        """What is cleared stays one Up away."""
        self.buffer.reset(append_to_history=bool(self.buffer.text.strip()))
        self.completer.close()
        self._typed_at = -QUIET_SECONDS

    def close(self) -> None:
        """The history keeps what was not sent, also if a question had set it aside."""
        self.clear()
        if self.dialog:
            self._close()
            self.clear()

    def cancel(self) -> None:
        if self.dialog:
            self.dialog.cancel()
            self._close()

    def paste(self, text: str) -> None:
        text = plain(text.replace("\r\n", "\n").replace("\r", "\n"))
        files = [] if self.dialog or self.buffer.text.startswith(("!", "/")) else dropped_files(text)
        self._conversation.attachments += [{"path": os.fsencode(path)} for path in files]
        if self.buffer.text or not files:  # In a sentence, the path is also a word of it.
            self.buffer.insert_text(self.folds.of_paste(text, self.buffer.text))

    def edit(self, text: str) -> None:
        """Hand `text` back to the user, ahead of whatever they have typed since."""
        draft = self._draft.text if self.dialog else self.buffer.text
        self._set_draft(f"{text}\n{draft}" if draft else text)

    async def write_in_editor(self) -> None:
        page = Buffer(document=Document(self.folds.unfold(self.buffer.text)), tempfile_suffix=".md")
        dialog = self.dialog
        await page.open_in_editor()
        if dialog and dialog is self.dialog:
            self.buffer.document = Document(self.folds.of_draft(plain(page.text)))
        elif dialog:
            self.edit(page.text)
        else:  # A question may have come meanwhile, and this is no answer to it.
            self._set_draft(page.text)
        self._conversation.display.changed()

    def open(self, dialog: Picker | Question) -> None:
        if isinstance(self.dialog, Picker):
            self.dialog.cancel()
        if not self.dialog:
            self._draft = self.buffer.document
        self.buffer.reset()
        self.completer.close()
        self.dialog = dialog

    def follow_question(self) -> None:
        """Put up the session's open question, or take down one that was answered elsewhere."""
        approval, dialog = self._conversation.question, self.dialog
        if isinstance(dialog, Question) and (approval is None or approval["id"] != dialog.approval["id"]):
            _, feedback = questions.interpret(self.buffer.text, dialog.approval) or ("", "")
            self._close()
            if self.buffer.text != feedback != "":
                self.edit(feedback)
        if approval is None or self.dialog or is_searching():
            return
        if (pause := self._typed_at + QUIET_SECONDS - time.monotonic()) > 0:
            if self._recheck:
                self._recheck.cancel()
            self._recheck = asyncio.get_running_loop().call_later(pause, self._conversation.display.changed)
        else:
            self.open(Question(approval, lambda *answer: self._conversation.answer(approval, *answer)))

    def _set_draft(self, text: str) -> None:
        document = Document(self.folds.of_draft(plain(text)))
        if self.dialog:
            self._draft = document
        else:
            self.buffer.document = document
            self.completer.close()

    def _close(self) -> None:
        if isinstance(self.dialog, Question):
            self._closed_at = time.monotonic()
        self.dialog = None
        self.buffer.reset(self._draft)

    def _text_changed(self, buffer: Buffer) -> None:
        if self.dialog:
            return self.dialog.typed(buffer.text)
        self._typed_at = time.monotonic()
        return self.completer.update()

    def _cursor_moved(self, _: Buffer) -> None:
        if self.completer.menu:
            self.completer.update()
