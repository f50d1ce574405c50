"""What each key does. Those not named here are prompt_toolkit's, which are readline's."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from lc_client.terminal.inline.menus import Picker
from lc_client.terminal.pasting import clipboard_image

if TYPE_CHECKING:
    from collections.abc import Callable

    from lc_client.terminal.conversation import Conversation
    from lc_client.terminal.inline.composer import Composer
    from lc_client.terminal.slash import Commands
    from lc_shared.events import Mode

    Handler = Callable[[KeyPressEvent], object]

HELP = (
    ("@PATH", "Attach a file"),
    ("Enter", "Send. During a run: alone, stop it; with text, redirect it"),
    ("Ctrl+S, Ctrl+Q", "Send as a steer, or as a follow-up"),
    ("Alt+Up", "Take back the last queued input to edit it"),
    ("Ctrl+J, Alt+Enter", "A new line; so does \\ before Enter"),
    ("Shift+Tab", "The next permission mode: auto, review, read-only"),
    ("Ctrl+O", "Expand the last thing that was shortened"),
    ("Up, Ctrl+R", "Recall or search earlier input"),
    ("Ctrl+G", "Write in $EDITOR"),
    ("Ctrl+V", "Attach the image on the clipboard"),
    ("Esc, Ctrl+C", "Stop the run; Ctrl+C twice exits"),
    ("Ctrl+D", "Leave; a run goes on"),
)
# Each step but the last tightens, and bypass is never a key away.
_NEXT_MODE: dict[Mode, Mode] = {
    "auto": "review",
    "review": "read-only",
    "read-only": "auto",
    "bypass": "auto",
}
_SHIFT_ENTER = ("\x1b[13;2u", "\x1b[27;2;13~")


def bindings(conversation: Conversation, commands: Commands, composer: Composer) -> KeyBindings:
    ANSI_SEQUENCES.update(dict.fromkeys(_SHIFT_ENTER, Keys.ControlJ))
    keys, spawn = KeyBindings(), conversation.link.spawn
    buffer, completer = composer.buffer, composer.completer

    def on(*names: str, when: Callable[[], object] = lambda: True) -> Callable[[Handler], Handler]:
        """Bind each of `names`. A space separates the keys of a sequence."""

        def bind(handler: Handler) -> Handler:
            for name in names:
                keys.add(*name.split(), filter=~is_searching & Condition(lambda: bool(when())))(handler)
            return handler

        return bind

    def drafting() -> bool:
        return not composer.dialog

    on("enter")(lambda _: composer.enter())
    on("c-j", "escape enter")(lambda _: buffer.insert_text("\n"))
    on("c-s", when=drafting)(lambda _: composer.submit("steer"))
    on("c-q", when=drafting)(lambda _: composer.submit("queue"))
    on("tab")(lambda _: completer.accept())
    on(Keys.BracketedPaste.value)(lambda event: composer.paste(event.data))
    on("c-o")(lambda _: spawn(commands.submit("/expand")))
    on("c-g")(lambda _: spawn(composer.write_in_editor()))
    on("c-z")(lambda event: event.app.suspend_to_background())
    on("c-d", when=lambda: not buffer.text)(lambda _: conversation.display.leave())
    on("backspace", when=lambda: drafting() and conversation.attachments and not buffer.cursor_position)(
        lambda _: conversation.attachments.pop()
    )

    @on("up", "c-p", "down", "c-n")
    def move(event: KeyPressEvent) -> None:
        up = event.key_sequence[0].key in (Keys.Up, Keys.ControlP)
        if menu := composer.dialog or completer.menu:
            menu.move(-1 if up else 1)
        else:
            (buffer.auto_up if up else buffer.auto_down)()
            completer.close()  # A recalled command's menu would take the next Up for itself.

    @on("escape")
    def escape(_: KeyPressEvent) -> None:
        if composer.dialog:
            composer.cancel()
        elif completer.menu:
            completer.close()
        elif conversation.busy:
            spawn(conversation.stop())

    @on("c-c", Keys.SIGINT.value)
    def interrupt(_: KeyPressEvent) -> None:
        if isinstance(composer.dialog, Picker):
            composer.cancel()
            return
        if not conversation.busy:
            composer.clear()
        conversation.interrupt()

    @on("s-tab")
    def next_mode(_: KeyPressEvent) -> None:
        spawn(conversation.set_mode(_NEXT_MODE[conversation.mode]))

    @on("escape up", when=lambda: conversation.state.queue)
    def take_back(_: KeyPressEvent) -> None:
        spawn(commands.take_back([*conversation.state.queue.values()][-1], edit=True))

    async def stage_image() -> None:
        conversation.attachments.append(
            {"data": await asyncio.to_thread(clipboard_image), "name": "clipboard.png"}
        )
        conversation.display.changed()

    on("c-v")(lambda _: spawn(stage_image()))
    return keys
