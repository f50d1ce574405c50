"""What typing does to a session. Both built-in front ends are thin over this."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any

from lc_client.client import Client
from lc_client.errors import ClientError, RemoteError
from lc_client.terminal.follower import Follower
from lc_shared import errors
from lc_shared.slash import COMMAND
from lc_shared.text import scrub

if TYPE_CHECKING:
    from lc_client.terminal.display import Display
    from lc_client.terminal.frontends import Start
    from lc_client.terminal.questions import Verdict
    from lc_shared.events import Approval, Delivery, Event, Mode
    from lc_shared.methods.sessions import Attachment, Sent

TWICE_SECONDS = 2.0


class Conversation(Follower):
    def __init__(self, start: Start, display: Display) -> None:
        super().__init__(start, display)
        self.settings = start.settings
        self.attachments: list[Attachment] = start.params.get("attachments", [])
        self.commands: list[str] = []  # Slash and shell commands that have not answered yet.
        self.run_params: dict[str, Any] = {
            key: start.params[key] for key in ("options", "api_key") if key in start.params
        }
        self._key_endpoint = self.state.setup.get("base_url")
        self._tie_key(self.state.model)
        self._echoed = ""
        self._interrupted_at = -TWICE_SECONDS

    @property
    def busy(self) -> bool:
        return self.state.running or bool(self.commands)

    @property
    def interrupted(self) -> bool:
        return time.monotonic() < self._interrupted_at + TWICE_SECONDS

    @property
    def mode(self) -> Mode:
        return self.state.run_mode or self.run_params.get("options", {}).get("permissions") or self._kept_mode

    @property
    def _kept_mode(self) -> Mode:
        return self.state.setup.get("permissions") or self.settings["permissions"]

    async def send(self, text: str, delivery: Delivery | None = None) -> None:
        await self._joined.wait()  # The delivery and the key depend on which session it goes to.
        if not self.state.running:
            delivery = "prompt"
        elif delivery is None:
            delivery = "steer" if self.settings["terminal.enter"] == "steer" else "now"
        command = COMMAND.fullmatch(text)
        if command:
            self.display.echo(text)
            self._echoed = text if delivery == "prompt" else ""
        staged, self.attachments = self.attachments, []
        try:
            self.commands += [f"/{command[1]}"] if command else []
            sent = await self._deliver(text=text, delivery=delivery, attachments=staged, **self.run_params)
        except ClientError:
            self.attachments[:0] = staged
            if not command:
                self.display.edit(text)
            raise
        finally:
            if command:
                self.commands.remove(f"/{command[1]}")
        if sent["input"] is None:
            self.attachments[:0] = staged
            if command and command[1] == "permissions" and command[2]:
                self._drop_bypass()
            await self._follow_up(sent)

    async def shell(self, command: str) -> None:
        self.commands.append("the command")
        self.display.shell(command)
        try:
            await self.call("session.shell", command=command)
        finally:
            self.commands.remove("the command")
            self.display.shell(None)

    async def stop(self) -> None:
        if self.link.connected:
            await self.call("session.stop")

    def interrupt(self) -> None:
        """Ctrl+C: once stops the run, and twice leaves."""
        if self.interrupted:
            return self.display.leave(130)
        self._interrupted_at = time.monotonic()
        if self.busy and self.link.connected:
            # Sent here and now, so that leaving at once cannot overtake it.
            self.link.client.request("session.stop", session=self.state.id)
        return self.display.changed()

    def answer(self, approval: Approval, verdict: Verdict, feedback: str) -> None:
        self.state.approvals.pop(approval["id"], None)
        answer = {"id": approval["id"], "answer": verdict, "feedback": scrub(feedback)}
        self.link.spawn(self.link.call("approval.answer", **answer))

    async def set_mode(self, mode: Mode) -> None:
        self._drop_bypass()
        self.state.load(await self.call("session.configure", setup={"permissions": mode}))

    def farewell(self) -> str:
        if self.ephemeral or not self.state.stored:
            return ""
        how = "The run goes on. Come back" if self.state.running and not self.interrupted else "Continue"
        return f"{how} with: lc attach {self.state.id}"

    async def _deliver(self, **params: Any) -> Sent:
        try:
            return await self.call("session.send", **params)  # type: ignore[no-any-return]
        except RemoteError as error:
            if error.code != errors.NO_MODEL:
                raise
        setup = {"model": await self.display.aside(self._choose_model)}
        self._tie_key(setup["model"])
        return await self.call("session.send", setup=setup, **params)  # type: ignore[no-any-return]

    async def _follow_up(self, sent: Sent) -> None:
        if choices := sent.get("choices"):
            current = next((n for n, choice in enumerate(choices) if choice.get("current")), 0)
            labels, lines = [choice["label"] for choice in choices], sent.get("output", "").splitlines()
            title = " ".join(line for line in lines if not line.endswith(tuple(labels)))
            picked = await self.display.choose(title, labels, current)
            if picked is not None:
                await self.send(choices[picked]["command"])
            return
        self.display.say(sent.get("output", ""))
        if switch := sent.get("switch"):
            await self.switch(switch)
            if self.state.setup.get("base_url") != self._key_endpoint:
                self.run_params.pop("api_key", None)

    def _tie_key(self, model: str) -> None:
        """--api-key is sent with every prompt, and the session may have moved to another provider since."""
        if model and "api_key" in self.run_params:
            self.run_params.setdefault("key_model", model)

    def _take(self, event: Event) -> None:
        kept = self._kept_mode
        if self._told_otherwise(event):
            self.state.apply(event)
        else:
            super()._take(event)
        if self._kept_mode != kept and not self.catching_up:
            self._drop_bypass()

    def _told_otherwise(self, event: Event) -> bool:
        """A command is echoed as it is entered, and its answer says what it did."""
        if event["type"] == "user" and event["origin"] in self.own:
            echoed, self._echoed = self._echoed, ""
            return bool(echoed) and event.get("typed", event["text"]) == echoed
        if event["type"] == "compaction":
            return "/compact" in self.commands
        return event["type"] == "branch" and any(name.startswith("/") for name in self.commands)

    def _drop_bypass(self) -> None:
        """A mode that anyone chooses later outranks the flag that this terminal was started with."""
        self.run_params.get("options", {}).pop("permissions", None)

    def _choose_model(self) -> str:
        from lc_client.terminal.first_run import choose_model

        base_url, api_key = self.state.setup.get("base_url"), self.run_params.get("api_key")
        with Client() as client:
            return choose_model(client, interactive=os.isatty(0), base_url=base_url, api_key=api_key)
