"""The slash commands that concern the terminal itself. All others go to the daemon."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from lc_client.errors import ClientError
from lc_client.terminal import phrases
from lc_client.terminal.conversation import Conversation
from lc_client.terminal.pasting import files_named
from lc_shared.slash import COMMAND

if TYPE_CHECKING:
    from lc_shared.events import Delivery, Input
    from lc_shared.methods.sessions import Listed

# Each has a method of its name in Commands.
LOCAL = {
    "steer": ("TEXT", "Tell the run something after its current batch of tools"),
    "follow-up": ("TEXT", "Add input for when the run would end"),
    "queue": ("[edit N | drop N]", "List, edit or drop the input that waits"),
    "stop": ("", "Stop the run, keeping its queued input"),
    "resume": ("", "Continue a run that was cut short, or start what is queued"),
    "attach": ("[FILE]", "Stage a file for the next message, or remove one that is staged"),
    "expand": ("", "Print in full the last thing that was shortened"),
    "verbose": ("", "Switch between full and shortened results"),
    "footer": ("", "Show or hide the figures after each run"),
    "help": ("", "List the commands and keys"),
    "detach": ("", "Leave; a run goes on without this terminal"),
    "quit": ("", "The same as /detach"),
}
_EXITS = ("/exit", "exit", "quit")


class Looks(Protocol):
    verbose: bool
    footer: bool


class Commands:
    def __init__(
        self, conversation: Conversation, looks: Looks, keys: Sequence[tuple[str, str]] = ()
    ) -> None:
        self._conversation, self._display = conversation, conversation.display
        self._looks, self._keys = looks, keys

    async def submit(self, text: str, delivery: Delivery | None = None) -> None:
        """Do what the user entered, whatever it is."""
        text = text.strip("\n").rstrip()
        conversation, command = self._conversation, COMMAND.fullmatch("/quit" if text in _EXITS else text)
        try:
            if command and command[1] in LOCAL:
                await getattr(self, command[1].replace("-", "_"))(command[2] or "")
            elif text.startswith("!"):
                await conversation.shell(_required(text[1:].strip(), "!COMMAND"))
            elif text or conversation.attachments:
                await conversation.send(text, delivery)
            elif conversation.busy and not delivery:
                await conversation.stop()
        finally:
            self._display.changed()

    async def listing(self) -> list[Listed]:
        found = await self._conversation.link.call("session.commands", session=self._conversation.state.id)
        commands: dict[str, Listed] = {item["name"]: item for item in found["items"]}
        for name, (hint, description) in LOCAL.items():
            commands[name] = {"name": name, "description": description, "hint": hint}
        return sorted(commands.values(), key=lambda item: item["name"])

    async def steer(self, text: str) -> None:
        await self._conversation.send(_required(text, "/steer TEXT"), "steer")

    async def follow_up(self, text: str) -> None:
        await self._conversation.send(_required(text, "/follow-up TEXT"), "queue")

    async def queue(self, arguments: str) -> None:
        waiting = list(self._conversation.state.queue.values())
        match arguments.split():
            case _ if not waiting:
                self._display.say("Nothing is queued.", "dim")
            case []:
                await self._pick_queued(waiting)
            case [("edit" | "drop") as verb, number] if number in map(str, range(1, len(waiting) + 1)):
                await self.take_back(waiting[int(number) - 1], edit=verb == "edit")
            case _:
                raise ClientError(
                    f"Use /queue, /queue edit N or /queue drop N, with N from 1 to {len(waiting)}."
                )

    async def _pick_queued(self, waiting: list[Input]) -> None:
        picked = await self._display.choose("Queued input", [*map(phrases.queued, waiting)])
        if picked is not None and (action := await self._display.choose("", ["Edit", "Drop"])) is not None:
            await self.take_back(waiting[picked], edit=action == 0)

    async def take_back(self, item: Input, *, edit: bool) -> None:
        await self._conversation.call("session.drop", input=item["seq"])
        text = item.get("typed", item["text"])
        if edit:
            self._conversation.attachments += [
                {"name": file["name"], "path": os.fsencode(file["path"])} for file in item.get("attached", [])
            ]
            self._display.edit(
                f"/{'follow-up' if item['delivery'] in ('queue', 'prompt') else 'steer'} {text}"
            )
        else:
            self._display.say(f"Dropped: {phrases.one_line(text)}", "dim")

    async def stop(self, _: str) -> None:
        await self._conversation.stop()

    async def resume(self, _: str) -> None:
        await self._conversation.call("session.resume", **self._conversation.run_params)

    async def attach(self, path: str) -> None:
        staged = self._conversation.attachments
        if path:
            if not (files := files_named(path)):
                raise ClientError(f"Cannot attach {path}: it is not the path of a file.")
            staged += [{"path": os.fsencode(file)} for file in files]
        elif not staged:
            self._display.say("Nothing is staged. Paste a file's path, or use /attach FILE.", "dim")
        elif (n := await self._display.choose("Remove", [*map(phrases.attachment, staged)])) is not None:
            del staged[n : n + 1]

    async def expand(self, _: str) -> None:
        if not self._display.expand():
            self._display.say("Nothing more has been shortened.", "dim")

    async def verbose(self, _: str) -> None:
        self._looks.verbose = not self._looks.verbose
        self._display.say(
            f"Results are now {'shown in full' if self._looks.verbose else 'shortened'}.", "dim"
        )

    async def footer(self, _: str) -> None:
        self._looks.footer = not self._looks.footer
        self._display.say(f"The footer is now {'on' if self._looks.footer else 'off'}.", "dim")

    async def help(self, _: str) -> None:
        link = self._conversation.link
        await link.connect()
        items = await self.listing()
        aliases = {(f"skill:{item['name']}", item["description"]) for item in items}
        rows = [
            (f"/{item['name']} {item.get('hint', '')}", item["description"])
            for item in items
            if (item["name"], item["description"]) not in aliases
        ]
        self._display.table([*rows, ("!COMMAND", "Run a shell command and add its output")])
        if self._keys:
            self._display.table(self._keys)
        for warning in (await link.call("library.list", cwd=self._conversation.state.cwd))["warnings"]:
            self._display.say(warning, "yellow")

    async def quit(self, _: str) -> None:
        self._display.leave()

    detach = quit


def _required(text: str, usage: str) -> str:
    if not text:
        raise ClientError(f"Something is missing. Use: {usage}")
    return text
