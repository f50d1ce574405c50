"""Opening, following, reading, listing and removing sessions."""

from pathlib import Path

import msgspec

from lc_daemon.errors import UsageError
from lc_daemon.server.dispatch import Call, handles
from lc_daemon.sessions.session import Session
from lc_daemon.sessions.setup import caller_for, check_setup
from lc_shared.events import Setup
from lc_shared.methods import Here, Nothing, OfSession
from lc_shared.methods import sessions as methods
from lc_shared.methods.sessions import Listing, Page, SessionInfo, SessionRow, Sessions

_PAGE_BYTES = 1 << 20


@handles(methods.OPEN, ordered=True)
async def open_session(call: Call, params: methods.Open) -> SessionInfo:
    return await _configure(call, await call.session(params), params.get("setup", Setup()))


@handles(methods.CONFIGURE, ordered=True)
async def configure(call: Call, params: methods.Configure) -> SessionInfo:
    return await _configure(call, await call.session(params), params["setup"])


async def _configure(call: Call, session: Session, setup: Setup) -> SessionInfo:
    await check_setup(session, setup)
    if "model" in setup:
        caller = (
            session.scope.caller if session.runner.active else caller_for(session, call.caller, setup, "")
        )
        setup["model"] = call.hub.models.resolve(setup["model"], session.scope.settings, caller).name
    session.configure(setup)
    return session.info()


@handles(methods.INFO, ordered=True)
async def info(call: Call, params: OfSession) -> SessionInfo:
    return (await call.session(params)).info()


@handles(methods.SUBSCRIBE, ordered=True)
async def subscribe(call: Call, params: methods.Subscribe) -> SessionInfo:
    session = await call.session(params)
    if "recent" in params:
        missed = session.log.branch()[-params["recent"] :] if params["recent"] > 0 else []
    else:
        latest = session.state.run["seq"] - 1 if session.state.run else 0
        missed = session.log.since(params.get("since", latest))
    call.connection.unfollow(session)
    call.connection.follow(session, missed)
    call.hub.results.seen(session.id)
    return session.info()


@handles(methods.UNSUBSCRIBE, ordered=True)
async def unsubscribe(call: Call, params: OfSession) -> SessionInfo:
    call.connection.unfollow(session := await call.session(params))
    return session.info()


@handles(methods.READ)
async def read(call: Call, params: methods.Read) -> Page:
    session = await call.session(params)
    call.hub.results.seen(session.id)
    page: Page = {"session": session.id, "entries": [], "more": False}
    size = 0
    for entry in session.log.since(params.get("since", 0)):
        size += len(msgspec.json.encode(entry))
        if size > _PAGE_BYTES and page["entries"]:
            page["more"] = True
            break
        page["entries"].append(entry)
    return page


@handles(methods.LIST)
async def list_sessions(call: Call, params: methods.List) -> Sessions:
    return {"sessions": await call.hub.rows(None if params.get("all") else call.caller_in(params).cwd)}


@handles(methods.RESUMABLE)
async def resumable(call: Call, params: Here) -> Sessions:
    """The interrupted and failed runs of this project, oldest first, and each chain in its order."""
    root = (await call.hub.library.project(call.caller_in(params))).root
    rows = [
        row
        for row in reversed(await call.hub.rows(None))
        if row["status"] == "interrupted" or row["outcome"] == "failed"
    ]
    found = {row["id"]: row for row in rows if not row["parent"] and Path(row["cwd"]).is_relative_to(root)}

    def depth(row: SessionRow | None) -> int:
        count = 0
        while row and count <= len(found):
            row, count = found.get(row["after"] or ""), count + 1
        return count

    return {"sessions": sorted(found.values(), key=depth)}


@handles(methods.REMOVE, ordered=True)
async def remove(call: Call, params: methods.Remove) -> Nothing:
    session = await call.session(params)
    if session.family.active and not params.get("force"):
        raise UsageError(f"Session {session.id} is running. Stop it first, or use --force.")
    await session.isolation.discard(force=params.get("force", False))
    await call.hub.close(session, delete=True)
    return {}


@handles(methods.SLASH_COMMANDS)
async def slash_commands(call: Call, params: OfSession) -> Listing:
    session = await call.session(params)
    await session.refresh()
    found = (await call.hub.registry.commands(session.agent.context())).values()
    return {
        "items": [{"name": each.name, "description": each.description, "hint": each.hint} for each in found]
    }


@handles(methods.TOOLS)
async def tools(call: Call, params: Here) -> Listing:
    session = await call.session(params)
    found = (await call.hub.registry.tools(session.agent.context())).values()
    return {"items": [{"name": tool.name, "description": tool.spec["description"]} for tool in found]}
