"""The configured servers, as one session sees them: their tools, and calls to those."""

from collections.abc import Hashable
from functools import cached_property, partial
from typing import Any

import trio

from lc_daemon.plugin_api import Context, Result, Tool, ToolError, UsageError
from lc_daemon.plugins.mcp import wire
from lc_daemon.plugins.mcp.connection import Connection
from lc_daemon.plugins.mcp.launch import Launch, launch_for
from lc_daemon.plugins.mcp.pool import Pool
from lc_daemon.plugins.mcp.records import Record
from lc_daemon.plugins.mcp.settings import VARIABLE, Settings, parse, tables
from lc_daemon.plugins.mcp.specs import spec_of


class Server:
    def __init__(self, name: str, settings: Settings, pool: Pool, context: Context) -> None:
        self.name, self.settings, self._pool, self._context = name, settings, pool, context
        self._launch, checkout = launch_for(settings, context), context.host.checkout
        # A worktree may hold an earlier task's code, so what is started unasked is the checkout's server.
        self._original = self._launch.moved(context.root, checkout)
        self._record = Record(context.host.folder("mcp"), self._original, checkout)
        running = self.running
        self.known = running.tools if running and running.tools is not None else self._record.tools()

    @cached_property
    def failure(self) -> str | None:
        """Why its last start failed."""
        return self._record.failure()

    @property
    def running(self) -> Connection | None:
        return self._pool.find(self._launch)

    @property
    def problem(self) -> str | None:
        """Why it offers nothing."""
        if self.known is not None:
            return None
        if self.failure:
            return f"{self.failure}\nTo try again: `lc mcp list --check`, or `/mcp check`."
        return "it is still starting. Its tools will be offered from the next prompt."

    def tools(self) -> list[Tool]:
        offered = {tool.name: tool for tool in self.known or () if self.settings.offers(tool.name)}
        return [
            Tool(spec_of(self.name, offered[name]), partial(self._call, name)) for name in sorted(offered)
        ]

    async def discover(self) -> None:
        """Learn its tools, holding a run up only briefly, and only once."""
        if not self.failure:
            if not self.running:
                self._context.progress(f"Starting the MCP server {self.name}")
            connection = self._connect(self._original)
            with trio.move_on_at(connection.began + self.settings.wait):
                await self._hear_from(connection)
        elif self._launch.url:
            # A command is not run again unasked, since a model may have changed its code meanwhile.
            self._connect(self._original)

    async def check(self) -> None:
        await self._hear_from(self._connect(self._launch))

    async def _hear_from(self, connection: Connection) -> None:
        await connection.settled.wait()
        self.known = self.known if connection.tools is None else connection.tools
        self.failure = connection.problem and self._masked(connection.problem)

    async def stop(self) -> None:
        if connection := self.running:
            connection.stop()
            await connection.ended.wait()

    def _connect(self, launch: Launch) -> Connection:
        return self._pool.connect(launch, self.settings, _user(self._context), self._learned)

    def _learned(self, connection: Connection) -> None:
        if connection.launch != self._original:
            return
        if connection.tools is not None:
            self._record.keep_tools(connection.tools)
        elif connection.problem:
            self._record.keep_failure(self._masked(connection.problem))

    async def _call(self, tool: str, arguments: dict[str, Any], context: Context) -> Result:
        def progress(text: str) -> None:
            context.progress(f"{self._masked(text)}\n")

        async def send() -> wire.Answer:
            return await self._connect(self._launch).call(tool, arguments, self.settings.timeout, progress)

        try:
            if (answer := await send()).expired:
                answer = await send()
        except ToolError as error:
            raise ToolError(self._masked(str(error))) from None
        parts, pictures = [self._masked(answer.text)], []
        for data in answer.images:
            try:
                pictures.append(await context.host.picture(data, tool))
            except ToolError as error:
                parts.append(f"[{error}]")
        text = "\n".join(filter(None, parts)) or ("See the image." if pictures else "(no output)")
        return Result(text, answer.is_error, tuple(pictures))

    def _masked(self, text: str) -> str:
        return self._context.mask(text, self._launch.variables)


def _user(context: Context) -> Hashable:
    """Sessions that agree in this have the same servers in their settings."""
    return context.root, context.env.get(VARIABLE)


def roster(pool: Pool, context: Context) -> tuple[list[Server], dict[str, str]]:
    """The servers that are on, and what is wrong with those that cannot be tried."""
    servers, mistakes, definitions = [], {}, set()
    for name, table in sorted(tables(context).items()):
        try:
            if (settings := parse(table)).enabled and not settings.disabled:
                definitions.add(settings.definition)
                servers.append(Server(name, settings, pool, context))
        except UsageError as error:
            mistakes[name] = str(error)
    pool.keep_only(_user(context), definitions)
    return servers, mistakes
