"""The requests that an editor can make."""

import asyncio
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast, get_args

import acp
from acp import schema

from lc_client.bridges.acp.prompts import message_of, server_variables
from lc_client.bridges.acp.session import EditorSession
from lc_client.bridges.acp.transport import Transport
from lc_client.client import Client
from lc_client.errors import ClientError
from lc_client.link import Link
from lc_shared import __version__, errors
from lc_shared.events import Mode
from lc_shared.methods.sessions import SessionRow
from lc_shared.text import one_line

NOT_FOUND = -32002
PAGE = 100


async def serve(flags: dict[str, Any]) -> None:
    """Return when the editor closes stdin."""
    logging.basicConfig(handlers=[_OneLine()])
    agent = Agent(flags)
    try:
        # The SDK answers "method not found" for the parts of its protocol that are left out.
        await acp.run_agent(cast(acp.Agent, agent), Transport())
    finally:
        for session in agent.sessions.values():
            await session.aclose()


class _OneLine(logging.StreamHandler):  # type: ignore[type-arg]
    """The SDK logs a notification that it cannot take with a traceback, and with what the editor sent."""

    def format(self, record: logging.LogRecord) -> str:
        kind = record.exc_info and record.exc_info[0]
        return f"lc: {one_line(record.getMessage(), 300)}" + (f" ({kind.__name__})" if kind else "")


class Agent:
    def __init__(self, flags: dict[str, Any]) -> None:
        self._flags = flags
        self.sessions: dict[str, EditorSession] = {}

    def on_connect(self, editor: acp.Client) -> None:
        self._editor = editor

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="lc", version=__version__),
            auth_methods=[],
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                mcp_capabilities=schema.McpCapabilities(http=True),
                session_capabilities=schema.SessionCapabilities(
                    list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
                ),
            ),
        )

    async def new_session(self, cwd: str, mcp_servers: Any = None, **_: Any) -> schema.NewSessionResponse:
        session = await self._open(None, cwd, mcp_servers or ())
        return schema.NewSessionResponse(session_id=session.id, modes=session.modes)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Any = None, **_: Any
    ) -> schema.LoadSessionResponse:
        if shown := self.sessions.pop(session_id, None):
            await shown.aclose()
        return schema.LoadSessionResponse(modes=(await self._open(session_id, cwd, mcp_servers or ())).modes)

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        def rows() -> list[SessionRow]:
            with Client(cwd="/") as client:
                return list(client.call("session.list", all=True)["sessions"])

        if cursor and not cursor.isdecimal():
            raise acp.RequestError(errors.INVALID_PARAMS, "That cursor is not one of lc's.")
        place, start = cwd and os.path.realpath(cwd), int(cursor or 0)
        with _reported():
            found = [row for row in await asyncio.to_thread(rows) if place in (None, row["cwd"])]
        listed = [
            schema.SessionInfo(
                session_id=row["id"],
                cwd=row["cwd"],
                title=row["name"] or row["title"],
                updated_at=datetime.fromtimestamp(row["updated"], UTC).isoformat(),
            )
            for row in found
            if not row["parent"]
        ]
        more = str(start + PAGE) if len(listed) > start + PAGE else None
        return schema.ListSessionsResponse(sessions=listed[start : start + PAGE], next_cursor=more)

    async def prompt(self, session_id: str, prompt: Sequence[object], **_: Any) -> schema.PromptResponse:
        with _reported():
            return schema.PromptResponse(stop_reason=await self._find(session_id).prompt(message_of(prompt)))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self.sessions.get(session_id):
            with _reported():
                await session.cancel()

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        if mode_id not in get_args(Mode):
            raise acp.RequestError(errors.INVALID_PARAMS, f"The modes are: {', '.join(get_args(Mode))}.")
        with _reported():
            await self._find(session_id).set_mode(mode_id)

    async def close_session(self, session_id: str, **_: Any) -> None:
        session = self._find(session_id)
        del self.sessions[session_id]
        with _reported():
            await session.finish()

    async def _open(self, id: str | None, cwd: str, servers: Sequence[object]) -> EditorSession:
        if not (os.path.isabs(cwd) and os.path.isdir(cwd)):
            raise acp.RequestError(errors.INVALID_PARAMS, f"{cwd!r} is not the absolute path of a directory.")
        connect = partial(Client, cwd=cwd, env={**os.environ, **server_variables(servers)})
        with _reported(errors.INVALID_PARAMS if id is None else NOT_FOUND):
            session = EditorSession(
                self._editor, Link(await asyncio.to_thread(connect), connect), self._flags
            )
            try:
                await session.open(id)
            except ClientError:
                await session.aclose()
                raise
        self.sessions[session.id] = session
        return session

    def _find(self, id: str) -> EditorSession:
        if id not in self.sessions:
            raise acp.RequestError(NOT_FOUND, f"Session {id!r} is not open here. Load it first.")
        return self.sessions[id]


@contextmanager
def _reported(mistake: int = errors.INVALID_PARAMS) -> Iterator[None]:
    """`mistake` is the code for a usage error."""
    try:
        yield
    except ClientError as error:
        code = mistake if error.code == errors.USAGE else errors.INTERNAL
        raise acp.RequestError(code, str(error)) from None
