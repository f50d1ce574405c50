"""The ways in which a command shows events."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from lc_client.cli.output import print_json, say, warn
from lc_client.errors import RemoteError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from lc_client.client import Client
    from lc_shared.events import Event


class Display(Protocol):
    def event(self, event: Event) -> None: ...

    def replay(self, events: Sequence[Event]) -> None:
        for event in events:
            self.event(event)

    def close(self) -> None:
        return  # Only one that redraws has anything to finish.


class JsonLines(Display):
    def __init__(self, *, flush: bool = True) -> None:
        self._flush = flush

    def event(self, event: Event) -> None:
        print_json(event, flush=self._flush)


class FinalAnswer(Display):
    """The answer alone on stdout, for a pipe. All else that the user should know goes to stderr."""

    def __init__(self) -> None:
        self._answer = ""
        self._busy_with = ""

    def event(self, event: Event) -> None:
        match event["type"]:
            case "assistant":
                self._answer = "" if event["tool_calls"] else event["text"]
            case "notice":
                warn(event["text"])
            case "retry":
                warn(f"{event['error']['message']} Trying again in {event['delay']:.1f} s.")
            case "progress" if "id" not in event and event["text"] != self._busy_with:
                self._busy_with = event["text"]
                warn(event["text"])
            case "run_end" if self._answer and event["outcome"] in ("done", "limit"):
                say(self._answer.strip("\n"))


class PlainText(Display):
    def __init__(self, own: str | None, footer: bool) -> None:
        from lc_client.terminal.transcript import Transcript

        self._transcript = Transcript(own={own} if own else None, footer=footer)

    def event(self, event: Event) -> None:
        if text := self._transcript.event(event):
            print(text, end="", flush=True)


def whole_display(client: Client, frontend: str | None = None, *, own: str | None = None) -> Display:
    """Everything that happens, as richly as stdout can show it, but for the prompts of the client `own`."""
    from lc_client.terminal import theme

    settings: dict[str, Any] = {}
    with suppress(RemoteError):  # Bad settings are no reason not to show a session.
        settings = settings_in(client, ".") if sys.stdout.isatty() else {}
    footer = settings.get("terminal.footer", True)
    if (frontend or settings.get("frontend")) == "plain" or not sys.stdout.isatty() or theme.dumb():
        return PlainText(own, footer)
    from lc_client.terminal.printer import Printer

    return Printer(own=own, footer=footer, theme=settings.get("terminal.theme", "auto"))


def settings_in(client: Client, cwd: str) -> dict[str, Any]:
    """By dotted key."""
    return {setting["key"]: setting["value"] for setting in client.call("config.show", cwd=cwd)["settings"]}
